/* Shows a storage's tables to SQLite, read-only. */
#ifndef HEAPLEDGER_SQL_VIRTUAL_TABLES_H
#define HEAPLEDGER_SQL_VIRTUAL_TABLES_H

#include "tables/storage.h"

#include <sqlite3.h>

/* Creates them in `schema`, "main" or "temp". The storage must outlive the database. Returns an
 * SQLite result code. */
int virtual_tables_create(sqlite3 *database, const char *schema, Storage *storage);

/* Makes a cell the value of a function or a column. Its text must outlive the statement. */
void result_cell(sqlite3_context *context, Cell cell);

#endif
