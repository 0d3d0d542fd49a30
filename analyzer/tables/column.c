#include "tables/column.h"

void column_clear(Column *column) {
  spill_clear(&column->spill);
  *column = (Column){.failure = column->failure};
}

static uint64_t largest_of(unsigned width) { return UINT64_MAX >> (64 - CHAR_BIT * width); }

static unsigned width_for(uint64_t value) {
  unsigned width = 1;
  while (value > largest_of(width)) width *= 2;
  return width;
}

static bool widen(Column *column, unsigned width) {
  Spill wider = {0};
  if (!spill_reserve(&wider, column->capacity * width, column->failure)) return false;
  for (uint64_t row = 0; row < column->capacity; row++)
    column_store(wider.bytes, width, row, column_get(column, row));
  spill_clear(&column->spill);
  column->spill = wider;
  column->width = width;
  column->largest = largest_of(width);
  return true;
}

bool column_make_room(Column *column, uint64_t row, uint64_t value) {
  if (*column->failure) return false;
  unsigned width = width_for(value);
  if (width > column->width && !widen(column, width)) return false;
  if (!spill_reserve(&column->spill, (row + 1) * column->width, column->failure)) return false;
  column->capacity = column->spill.capacity / column->width;
  return true;
}
