#include "tables/column.h"

void column_clear(Column *column) {
  vector_clear(&column->cells);
  *column = (Column){.failure = column->failure};
}

static uint64_t largest_of(unsigned width) { return UINT64_MAX >> (64 - CHAR_BIT * width); }

static unsigned width_for(uint64_t value) {
  unsigned width = 1;
  while (value > largest_of(width)) width *= 2;
  return width;
}

static bool widen(Column *column, unsigned width) {
  Vector wider = {0};
  if (!vector_reserve_in_file(&wider, column->capacity * width, column->failure)) return false;
  for (uint64_t row = 0; row < column->capacity; row++)
    column_store(wider.items, width, row, column_get(column, row));
  vector_clear(&column->cells);
  column->cells = wider;
  column->width = width;
  column->largest = largest_of(width);
  return true;
}

bool column_make_room(Column *column, uint64_t row, uint64_t value) {
  if (*column->failure) return false;
  unsigned width = width_for(value);
  if (width > column->width && !widen(column, width)) return false;
  if (!vector_reserve_in_file(&column->cells, (row + 1) * column->width, column->failure))
    return false;
  column->capacity = column->cells.bytes / column->width;
  return true;
}
