#include "read/scan_chunks.h"

#include "common/format/glibc.h"
#include "common/format/scan.h"
#include "read/records.h"

#define ADDRESS_LIMIT (UINT64_C(1) << POINTER_ADDRESS_BITS)

typedef struct {
  ChunkVisitor visit;
  void *self;
  uint64_t done; /* The end of the last chunk. */
  bool has_all, has_moved, failed;
} ChunkReader;

static void take(ChunkReader *reader, UsedChunk chunk, bool is_used) {
  reader->failed |= chunk.address < reader->done || chunk.address >= ADDRESS_LIMIT ||
                    chunk.usable_bytes >= ADDRESS_LIMIT;
  if (reader->failed) return;
  reader->done = chunk.address + chunk.usable_bytes;
  if (is_used) reader->visit(reader->self, chunk);
}

static void read_chunks(ChunkReader *reader, Cursor *payload) {
  uint64_t address = field_number(payload);
  for (Cursor codes = field_bytes(payload); cursor_left(&codes) && !reader->failed;) {
    uint64_t code = cursor_varint(&codes);
    uint64_t bytes = (code >> 1) * GLIBC_ALIGNMENT;
    reader->failed |= codes.failed;
    take(reader, (UsedChunk){address, bytes - GLIBC_SIZE_FIELD_BYTES, false}, !(code & 1));
    address += bytes;
  }
}

static void read_mapped_chunk(ChunkReader *reader, Cursor *payload) {
  UsedChunk chunk = {.address = field_number(payload), .is_mapped = true};
  chunk.usable_bytes = field_number(payload);
  take(reader, chunk, true);
}

static bool thread_ran(Cursor *payload) {
  field_number(payload); /* Its tid. */
  field_bytes(payload);  /* Its name. */
  return field_number(payload) >= THREAD_RUNNING;
}

bool scan_chunks_visit(const Image *image, const ScanInfo *info, ChunkVisitor visit, void *self) {
  ChunkReader reader = {visit, .self = self};
  g_autoptr(RecordReader) records = record_reader_new(image, info->stream);
  for (Record record; !reader.failed && record_reader_next(records, &record);) {
    switch (record.type) {
    case SCAN_RECORD_CHUNKS: read_chunks(&reader, &record.payload); break;
    case SCAN_RECORD_MAPPED_CHUNK: read_mapped_chunk(&reader, &record.payload); break;
    case SCAN_RECORD_ALL_CHUNKS: reader.has_all = true; break;
    case SCAN_RECORD_THREAD: reader.has_moved |= thread_ran(&record.payload); break;
    case SCAN_RECORD_END: return reader.has_all && !reader.has_moved;
    }
  }
  return false;
}
