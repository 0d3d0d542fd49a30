/* Runs users' SQL over a recording. A statement may create views and tables of its own, which go
 * away with the database. It cannot change the recording, or read or write any file. */
#ifndef HEAPLEDGER_SQL_DATABASE_H
#define HEAPLEDGER_SQL_DATABASE_H

#include "analysis/analysis.h"
#include "analysis/moment.h"

#include <sqlite3.h>

typedef struct Database Database;

/* `at` is as in Storage. */
Database *database_open(Analysis *analysis, const Moment *at, GError **error);
void database_free(Database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_free)

/* Told of each statement that has columns: `begin` once its first row or its end is known, `row`
 * for each row, and `end`, unless it is NULL, even after a failure. `row` returns false to stop
 * everything. */
typedef struct {
  void *self;
  void (*begin)(void *self, sqlite3_stmt *statement);
  bool (*row)(void *self, sqlite3_stmt *statement);
  void (*end)(void *self, bool whole);
} RowSink;

/* Runs each statement of `script`, up to the first that fails. */
bool database_run(Database *database, const char *script, const RowSink *sink, GError **error);

#endif
