#include "read/scan_pointers.h"

#include "common/format/scan.h"
#include "read/records.h"

#include <string.h>

enum {
  BATCH = 1024,
  MAX_GROUP_CODE_BYTES = (GROUP_WORDS + 1) * sizeof(uint64_t) + PACKED_SLACK,
};

typedef struct {
  PointerVisitor visit;
  void *self;
  uint64_t address; /* Of the next group. */
  uint64_t last[POINTER_LANES];
  size_t count;
  Pointer batch[BATCH];
} Decoder;

static void flush(Decoder *decoder) {
  decoder->visit(decoder->self, decoder->batch, decoder->count);
  decoder->count = 0;
}

/* `start` has MAX_GROUP_CODE_BYTES. Returns how many of them the group takes. */
static size_t decode_group(Decoder *decoder, const uint8_t *start) {
  const uint8_t *in = start;
  for (uint64_t mask = get_bytes(&in, sizeof mask); mask; mask &= mask - 1) {
    uint64_t source = decoder->address + (uint64_t)__builtin_ctzll(mask) * sizeof(uint64_t);
    decoder->batch[decoder->count++] = (Pointer){source, get_pointer(decoder->last, &in)};
  }
  decoder->address += GROUP_BYTES;
  return (size_t)(in - start);
}

static size_t decode_last_group(Decoder *decoder, const Cursor *groups) {
  uint8_t padded[MAX_GROUP_CODE_BYTES] = {0};
  memcpy(padded, groups->at, cursor_left(groups));
  return decode_group(decoder, padded);
}

static bool decode_record(Decoder *decoder, Cursor *payload) {
  uint64_t address = field_number(payload);
  Cursor groups = field_bytes(payload);
  if (payload->failed || address < decoder->address || address > INT64_MAX) return false;
  decoder->address = address;
  memset(decoder->last, 0, sizeof decoder->last);
  while (cursor_left(&groups) && !groups.failed) {
    if (decoder->count > BATCH - GROUP_WORDS) flush(decoder);
    bool roomy = cursor_left(&groups) >= MAX_GROUP_CODE_BYTES;
    cursor_take(&groups,
                roomy ? decode_group(decoder, groups.at) : decode_last_group(decoder, &groups));
  }
  return !groups.failed;
}

bool scan_pointers_visit(const Image *image, const ScanInfo *info, PointerVisitor visit,
                         void *self) {
  Decoder decoder = {.visit = visit, .self = self};
  g_autoptr(RecordReader) reader = record_reader_new(image, info->stream);
  for (Record record = {0}; record.type != SCAN_RECORD_END;) {
    if (!record_reader_next(reader, &record)) return false;
    if (record.type == SCAN_RECORD_POINTERS && !decode_record(&decoder, &record.payload))
      return false;
  }
  flush(&decoder);
  return true;
}
