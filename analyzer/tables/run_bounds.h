/* The least and greatest value in each run of 32, 1,024, 32,768... rows of a column. Times and
 * event numbers are nearly in order, so a search for a range of them skips almost every run. */
#ifndef HEAPLEDGER_TABLES_RUN_BOUNDS_H
#define HEAPLEDGER_TABLES_RUN_BOUNDS_H

#include "tables/table.h"

typedef struct RunBounds RunBounds;

/* A failure is noted as the table's own are. */
RunBounds *run_bounds_new(const Table *table, size_t column);
void run_bounds_free(RunBounds *bounds);

/* The end of the longest run around `row` that has no value from `low` to `high`; or else `row`. */
uint64_t run_bounds_skip(const RunBounds *bounds, uint64_t row, int64_t low, int64_t high);

#endif
