/* Finds the rows of a built table that meet some conditions.
 *
 * The first searches on a column read all of it, which is cheaper than any index. A column that is
 * searched often, as in a join, gets an index for equal values or bounds for ranges. */
#ifndef HEAPLEDGER_TABLES_SEARCH_H
#define HEAPLEDGER_TABLES_SEARCH_H

#include "tables/row_index.h"
#include "tables/run_bounds.h"

struct ColumnLookups {
  unsigned searches;
  RowIndex *index;
  RunBounds *bounds;
};

void column_lookups_clear(ColumnLookups *lookups);

enum { MAX_CONDITIONS = 16, IN_TABLE_ORDER = -1 };

typedef struct {
  size_t column;
  bool is_null; /* Or else the value lies from `low` to `high`. For text, that is its StringId. */
  int64_t low, high;
  const RunBounds *bounds; /* Private. */
} Condition;

typedef struct {
  Table *table;
  uint64_t row; /* The one found, from 0. */

  /* Private. */
  Condition conditions[MAX_CONDITIONS];
  size_t condition_count;
  const RowIndex *index; /* If set, `at` and `end` are places in it. Otherwise they are rows. */
  uint64_t at, end;
} Search;

void search_init(Search *search, Table *table);

/* At most MAX_CONDITIONS. */
void search_require(Search *search, Condition condition);

/* `order` is a COLUMN_KEY by which to sort, or IN_TABLE_ORDER. A failure is noted as the table's
 * own are. */
void search_start(Search *search, int order);

/* Sets `row`, or returns false when there are no more. */
bool search_next(Search *search);

#endif
