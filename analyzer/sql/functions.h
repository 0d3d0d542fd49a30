/* The functions that queries may call, beside SQLite's own. */
#ifndef HEAPLEDGER_SQL_FUNCTIONS_H
#define HEAPLEDGER_SQL_FUNCTIONS_H

#include "tables/storage.h"

#include <sqlite3.h>

/* One call of a function. Its result is NULL unless it sets another. */
typedef struct {
  sqlite3_context *context;
  Storage *storage;
  GHashTable *moments; /* Lasts as long as the database. See sql/moment_functions.c. */
  sqlite3_value **values;
  int count;
} SqlCall;

typedef struct {
  const char *name;
  int least, most; /* Arguments. If one of them is NULL so is the result, without a call. */
  bool (*run)(const SqlCall *call, GError **error);
  const char *parameters, *description;
} SqlFunction;

/* Each ends with a function that has no name. */
extern const SqlFunction stack_functions[], moment_functions[], value_functions[];

/* All of those lists. Ends with NULL. */
extern const SqlFunction *const sql_functions[];

/* Returns an SQLite result code. */
int sql_functions_create(sqlite3 *database, Storage *storage, GHashTable *moments);

static inline const char *call_text(const SqlCall *call, int index) {
  return (const char *)sqlite3_value_text(call->values[index]) ?: "";
}

static inline int64_t call_integer(const SqlCall *call, int index) {
  return sqlite3_value_int64(call->values[index]);
}

#endif
