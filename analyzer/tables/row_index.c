#include "tables/row_index.h"

/* Few enough groups that counting into them stays in memory. */
enum { ROWS_PER_HASHED_GROUP = 4 };

static uint64_t group_of(const RowIndex *index, Stored value) {
  if (!index->hashed) return value;
  uint64_t hash = value * UINT64_C(0x9e3779b97f4a7c15);
  return (uint64_t)((unsigned __int128)hash * index->groups >> 64);
}

static uint64_t count_groups(const Table *table, const Column *values, bool hashed) {
  if (hashed) return table->rows / ROWS_PER_HASHED_GROUP + 1;
  Stored largest = 0;
  for (uint64_t row = 0; row < table->rows; row++) largest = MAX(largest, column_get(values, row));
  return largest + 1;
}

/* Adds to a group's entry in `ends`, and returns what it was. */
static uint64_t advance(RowIndex *index, Stored value) {
  uint64_t group = group_of(index, value);
  uint64_t before = column_get(&index->ends, group);
  column_set(&index->ends, group, before + 1);
  return before;
}

static void counts_to_starts(RowIndex *index) {
  uint64_t start = 0;
  for (uint64_t group = 0; group < index->groups; group++) {
    uint64_t count = column_get(&index->ends, group);
    column_set(&index->ends, group, start);
    start += count;
  }
}

RowIndex *row_index_new(const Table *table, size_t column) {
  const Column *values = &table->columns[column];
  ColumnKind kind = table->spec->columns[column].kind;
  bool hashed = kind != COLUMN_ID && kind != COLUMN_KEY;
  RowIndex *index = g_new(RowIndex, 1);
  *index = (RowIndex){.rows = {.failure = values->failure},
                      .ends = {.failure = values->failure},
                      .groups = count_groups(table, values, hashed),
                      .hashed = hashed};
  if (!column_make_room(&index->ends, index->groups, table->rows) ||
      !column_make_room(&index->rows, table->rows, table->rows))
    return index;

  for (uint64_t row = 0; row < table->rows; row++) advance(index, column_get(values, row));
  counts_to_starts(index);
  for (uint64_t row = 0; row < table->rows; row++)
    column_set(&index->rows, advance(index, column_get(values, row)), row);
  return index;
}

void row_index_free(RowIndex *index) {
  column_clear(&index->rows);
  column_clear(&index->ends);
  g_free(index);
}

void row_index_find(const RowIndex *index, Stored value, uint64_t *first, uint64_t *end) {
  uint64_t group = group_of(index, value);
  *first = *end = 0;
  if (group >= index->groups) return;
  if (group) *first = column_get(&index->ends, group - 1);
  *end = column_get(&index->ends, group);
}
