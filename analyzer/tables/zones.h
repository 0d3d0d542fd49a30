/* The least and greatest value in each run of 32, 1,024, 32,768... rows of a column. Times and
 * event numbers are nearly in order, so a search for a range of them skips almost every run. */
#ifndef HEAPLEDGER_TABLES_ZONES_H
#define HEAPLEDGER_TABLES_ZONES_H

#include "tables/table.h"

typedef struct Zones Zones;

/* A failure is noted as the table's own are. */
Zones *zones_new(const Table *table, size_t column);
void zones_free(Zones *zones);

/* The end of the longest run around `row` that has no value from `low` to `high`; or else `row`. */
uint64_t zones_skip(const Zones *zones, uint64_t row, int64_t low, int64_t high);

#endif
