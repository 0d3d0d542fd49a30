/* An array of unsigned numbers, of any length, that are 0 until they are set. Each takes as few
 * bytes as the largest needs. Large ones live on disk (see base/vector.h). */
#ifndef HEAPLEDGER_TABLES_COLUMN_H
#define HEAPLEDGER_TABLES_COLUMN_H

#include "base/vector.h"
#include "common/os/compiler.h"

#include <stdint.h>

/* Start with (Column){.failure = &error}. After a failure, values that do not fit are dropped, so
 * a writer need only look at `*failure` once, when it is done. */
typedef struct {
  GError **failure;
  Vector cells;
  uint64_t capacity; /* In rows. */
  uint64_t largest;  /* That fits in `width`. */
  unsigned width;    /* 1, 2, 4 or 8; or 0 while it is empty. */
} Column;

void column_clear(Column *column);

/* Makes it possible to store `value` in `row`. */
bool column_make_room(Column *column, uint64_t row, uint64_t value);

static inline uint64_t column_load(const char *bytes, unsigned width, uint64_t row) {
  if (width == sizeof(uint32_t)) return ((const uint32_t *)bytes)[row];
  if (width == sizeof(uint64_t)) return ((const uint64_t *)bytes)[row];
  if (width == sizeof(uint16_t)) return ((const uint16_t *)bytes)[row];
  return ((const uint8_t *)bytes)[row];
}

static inline void column_store(char *bytes, unsigned width, uint64_t row, uint64_t value) {
  if (width == sizeof(uint32_t))
    ((uint32_t *)bytes)[row] = (uint32_t)value;
  else if (width == sizeof(uint64_t))
    ((uint64_t *)bytes)[row] = value;
  else if (width == sizeof(uint16_t))
    ((uint16_t *)bytes)[row] = (uint16_t)value;
  else
    ((uint8_t *)bytes)[row] = (uint8_t)value;
}

static inline uint64_t column_get(const Column *column, uint64_t row) {
  return row < column->capacity ? column_load(column->cells.items, column->width, row) : 0;
}

ALWAYS_INLINE void column_prefetch(const Column *column, uint64_t row) {
  if (row < column->capacity) __builtin_prefetch((char *)column->cells.items + row * column->width);
}

static inline void column_set(Column *column, uint64_t row, uint64_t value) {
  bool fits = row < column->capacity && value <= column->largest;
  if (G_LIKELY(fits) || (value && column_make_room(column, row, value)))
    column_store(column->cells.items, column->width, row, value);
}

#endif
