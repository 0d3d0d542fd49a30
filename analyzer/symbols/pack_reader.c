#include "symbols/pack_reader.h"

#include "base/order.h"
#include "symbols/identity.h"
#include "symbols/range_index.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

struct Pack {
  GMappedFile *file;
  const char *text;
  uint64_t text_bytes;
  GHashTable *modules; /* module_identity_key -> PackedModule * */
};

static bool is_intact(const PackHeader *header, size_t bytes) {
  if (bytes <= sizeof *header || memcmp(header->magic, PACK_MAGIC, sizeof header->magic) != 0)
    return false;
  uint64_t rows = header->modules * sizeof(PackModule) + header->frames * sizeof(PackFrame) +
                  header->variables * sizeof(PackVariable);
  size_t body = bytes - sizeof *header;
  return rows < body && header->text_bytes == body - rows &&
         ((const char *)header)[bytes - 1] == '\0' &&
         libdeflate_crc32(0, header + 1, body) == header->checksum;
}

static void add_module(Pack *pack, const PackedModule *module) {
  const PackModule *row = module->row;
  char *key = module_key(packed_module_text(module, row->path),
                         packed_module_text(module, row->build_id), row->file_size, row->mtime_ns);
  g_hash_table_insert(pack->modules, key, g_memdup2(module, sizeof *module));
}

static bool index_modules(Pack *pack, const PackHeader *header) {
  const PackModule *rows = (const PackModule *)(header + 1);
  const PackFrame *frames = (const PackFrame *)(rows + header->modules);
  const PackVariable *variables = (const PackVariable *)(frames + header->frames);
  pack->text = (const char *)(variables + header->variables);
  pack->text_bytes = header->text_bytes;

  uint64_t frame = 0, variable = 0;
  for (const PackModule *row = rows; row < rows + header->modules; row++) {
    add_module(pack, &(PackedModule){pack, row, frames + frame, variables + variable});
    frame += row->frames;
    variable += row->variables;
    if (frame > header->frames || variable > header->variables) return false;
  }
  return true;
}

Pack *pack_open(const char *path) {
  GMappedFile *file =
      g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
  if (!file) return NULL;
  Pack *pack = g_new0(Pack, 1);
  pack->file = file;
  pack->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  const PackHeader *header = (const PackHeader *)g_mapped_file_get_contents(file);
  if (is_intact(header, g_mapped_file_get_length(file)) && index_modules(pack, header)) return pack;
  pack_close(pack);
  return NULL;
}

void pack_close(Pack *pack) {
  g_hash_table_unref(pack->modules);
  g_mapped_file_unref(pack->file);
  g_free(pack);
}

const PackedModule *pack_find_module(const Pack *pack, const ModuleIdentity *identity) {
  g_autofree char *key = module_identity_key(identity);
  return g_hash_table_lookup(pack->modules, key);
}

GHashTable *pack_modules(const Pack *pack) { return pack->modules; }

static int compare_offset(const void *key, const void *row) {
  uint64_t wanted = *(const uint64_t *)key, found = ((const PackFrame *)row)->return_offset;
  return ORDER_OF(wanted, found);
}

bool packed_module_find(const PackedModule *module, uint64_t return_offset, PackedAddress *found) {
  if (!module) return false;
  const PackFrame *rows = module->frames, *rows_end = rows + module->row->frames;
  const PackFrame *first =
      bsearch(&return_offset, rows, module->row->frames, sizeof *rows, compare_offset);
  if (!first) return false;
  const PackFrame *end = first;
  while (first > rows && first[-1].return_offset == return_offset) first--;
  while (end < rows_end && end->return_offset == return_offset) end++;
  *found = (PackedAddress){module, first, (size_t)(end - first)};
  return true;
}

GArray *packed_module_variables(const PackedModule *module) {
  GArray *table = range_index_new();
  for (uint32_t i = 0; i < module->row->variables; i++) {
    const PackVariable *row = &module->variables[i];
    range_index_add(table, row->offset, row->offset + row->bytes,
                    (uintptr_t)packed_module_text(module, row->name));
  }
  range_index_seal(table);
  return table;
}

const char *packed_module_text(const PackedModule *module, uint32_t text) {
  return text < module->pack->text_bytes ? module->pack->text + text : "";
}
