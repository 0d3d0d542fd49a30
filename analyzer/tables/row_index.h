/* A table's rows, grouped by their value in one column. Each group is in the table's order. For a
 * column of ids there is a group for each id, so the whole index is sorted, NULLs first. */
#ifndef HEAPLEDGER_TABLES_ROW_INDEX_H
#define HEAPLEDGER_TABLES_ROW_INDEX_H

#include "tables/table.h"

typedef struct {
  Column rows;
  Column ends; /* For each group, its end in `rows`. */
  uint64_t groups;
  bool hashed; /* A group may hold several values. */
} RowIndex;

/* A failure is noted as the table's own are. */
RowIndex *row_index_new(const Table *table, size_t column);
void row_index_free(RowIndex *index);

/* The part of `rows` that has every row with that value. */
void row_index_find(const RowIndex *index, Stored value, uint64_t *first, uint64_t *end);

#endif
