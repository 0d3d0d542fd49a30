/* The one way to read a recording's bytes. A read past the end gives 0 and sets `failed`, which
 * stays set, so a caller may read a whole record and check once. */
#ifndef HEAPLEDGER_READ_CURSOR_H
#define HEAPLEDGER_READ_CURSOR_H

#include "common/format/container.h"
#include "common/format/records.h"

#include <stdbool.h>

typedef struct {
  const uint8_t *at, *end;
  bool failed;
} Cursor;

typedef struct {
  uint64_t type; /* RecordType, or one of a later version. */
  Cursor payload;
} Record;

static inline Cursor cursor_over(const void *bytes, size_t count) {
  return (Cursor){.at = bytes, .end = count ? (const uint8_t *)bytes + count : bytes};
}

static inline size_t cursor_left(const Cursor *cursor) {
  return (size_t)(cursor->end - cursor->at);
}

static inline uint64_t cursor_varint(Cursor *cursor) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
    uint8_t byte = *cursor->at++;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  cursor->failed = true;
  return 0;
}

/* The next `count` bytes, or none if there are fewer. */
Cursor cursor_take(Cursor *cursor, uint64_t count);

/* A general record, from its tag on. */
bool cursor_record(Cursor *cursor, Record *record);

/* Fields of a payload. One that is missing altogether is 0 or empty, and no failure. */
uint64_t field_number(Cursor *payload);
Cursor field_bytes(Cursor *payload);
Cut field_cut(Cursor *payload);
char *field_string(Cursor *payload); /* The caller frees it. Any bytes but NUL. */

#endif
