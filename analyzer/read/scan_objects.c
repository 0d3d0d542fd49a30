#include "read/scan_objects.h"

#include <string.h>

/* A record as it was written, which takes a sixth of the room. */
typedef struct {
  uint64_t address;
  void *codes;
  size_t bytes;
} Piece;

static void vtable_clear(void *data) {
  ScanVtable *vtable = data;
  g_free(vtable->mangled);
  g_array_unref(vtable->bases);
}

static void piece_clear(void *piece) { g_free(((Piece *)piece)->codes); }

ScanObjects scan_objects_new(void) {
  ScanObjects objects = {g_array_new(false, false, sizeof(ScanVtable)),
                         g_array_new(false, false, sizeof(Piece))};
  g_array_set_clear_func(objects.vtables, vtable_clear);
  g_array_set_clear_func(objects.pieces, piece_clear);
  return objects;
}

void scan_objects_clear(ScanObjects *objects) {
  g_array_unref(objects->vtables);
  g_array_unref(objects->pieces);
}

bool scan_objects_read_vtable(ScanObjects *objects, Cursor *payload) {
  ScanVtable vtable = {field_number(payload), .bases = g_array_new(false, false, sizeof(uint64_t))};
  vtable.mangled = field_string(payload);
  Cursor functions = field_bytes(payload);
  if (cursor_left(&functions))
    memcpy(vtable.functions, functions.at, MIN(cursor_left(&functions), sizeof vtable.functions));
  for (Cursor bases = field_bytes(payload); cursor_left(&bases) && !bases.failed;) {
    uint64_t offset = cursor_varint(&bases);
    g_array_append_val(vtable.bases, offset);
  }
  g_array_append_val(objects->vtables, vtable);
  return !payload->failed;
}

bool scan_objects_read(ScanObjects *objects, Cursor *payload) {
  uint64_t address = field_number(payload);
  Cursor codes = field_bytes(payload);
  Piece piece = {address, g_memdup2(codes.at, cursor_left(&codes)), cursor_left(&codes)};
  g_array_append_val(objects->pieces, piece);
  return !payload->failed;
}

void scan_objects_visit(const ScanObjects *objects, ObjectVisitor visit, void *self) {
  for (guint i = 0; i < objects->pieces->len; i++) {
    const Piece *piece = &g_array_index(objects->pieces, Piece, i);
    uint64_t address = piece->address;
    for (Cursor codes = cursor_over(piece->codes, piece->bytes);
         cursor_left(&codes) && !codes.failed;) {
      address += cursor_varint(&codes) * sizeof(uint64_t);
      uint64_t index = cursor_varint(&codes) - 1;
      if (index < objects->vtables->len) visit(self, address, (uint32_t)index);
    }
  }
}
