/* Turns what SQLite asks of a table into a search. SQLite checks every row again, so a constraint
 * may be dropped or widened here, but never narrowed. */
#ifndef HEAPLEDGER_SQL_PLAN_H
#define HEAPLEDGER_SQL_PLAN_H

#include "tables/search.h"

#include <sqlite3.h>

/* xBestIndex. The table need not be built yet. */
int plan_choose(const Table *table, sqlite3_index_info *info);

/* Starts the search of a built table, with xFilter's arguments. */
void plan_start(Search *search, Table *table, int order, const char *steps, sqlite3_value **values);

#endif
