#include "read/scan_python.h"

#include "common/format/pymalloc.h"
#include "common/format/scan.h"
#include "read/records.h"

static void read_tracked(const PythonVisitor *visitor, Cursor *payload) {
  uint64_t head = field_number(payload);
  for (Cursor codes = field_bytes(payload); cursor_left(&codes);) {
    head += cursor_varint(&codes) * PYMALLOC_ALIGNMENT;
    uint32_t references = (uint32_t)cursor_varint(&codes);
    if (codes.failed) return;
    visitor->tracked(visitor->self, head, references);
  }
}

static void read_spare_slots(const PythonVisitor *visitor, Cursor *payload) {
  uint64_t owner = field_number(payload);
  for (Cursor codes = field_bytes(payload); cursor_left(&codes);) {
    owner += cursor_varint(&codes) * PYMALLOC_ALIGNMENT;
    uint64_t start = cursor_varint(&codes) * sizeof(uint64_t);
    uint64_t bytes = cursor_varint(&codes) * sizeof(uint64_t);
    if (codes.failed) return;
    visitor->spare_slots(visitor->self, owner, start, bytes);
  }
}

static void read_global(const PythonVisitor *visitor, Cursor *payload) {
  uint64_t address = field_number(payload);
  g_autofree char *module = field_string(payload);
  g_autofree char *name = field_string(payload);
  g_autofree char *whole = g_strconcat(module, ".", name, NULL);
  visitor->global(visitor->self, address, whole);
}

void scan_python_visit(const Image *image, const ScanInfo *info, const PythonVisitor *visitor) {
  g_autoptr(RecordReader) records = record_reader_new(image, info->stream);
  for (Record record; record_reader_next(records, &record);) {
    if (record.type == SCAN_RECORD_PYTHON_TRACKED) read_tracked(visitor, &record.payload);
    if (record.type == SCAN_RECORD_PYTHON_SPARE) read_spare_slots(visitor, &record.payload);
    if (record.type == SCAN_RECORD_PYTHON_GLOBAL) read_global(visitor, &record.payload);
  }
}
