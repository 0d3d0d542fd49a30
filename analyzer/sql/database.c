#include "sql/database.h"

#include "base/error.h"
#include "base/spill.h"
#include "base/text.h"
#include "sql/catalog.h"
#include "sql/functions.h"
#include "sql/virtual_tables.h"
#include "tables/snapshot_tables.h"

#include <string.h>

struct Database {
  sqlite3 *sqlite;
  Storage *storage;
  GHashTable *moments;
  bool refused; /* The authorizer has said no. */
};

/* Sorts and users' own tables go to unlinked files past 64 MiB. */
static const char SETTINGS[] = "PRAGMA temp_store = FILE; PRAGMA cache_size = -65536;"
                               "PRAGMA journal_mode = MEMORY; PRAGMA threads = 2;";

static bool is_harmless_pragma(const char *name) {
  static const char *const names[] = {"table_info",    "table_xinfo",         "table_list",
                                      "index_list",    "index_info",          "function_list",
                                      "database_list", "case_sensitive_like", "compile_options"};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
    if (g_ascii_strcasecmp(name, names[i]) == 0) return true;
  return false;
}

/* VACUUM INTO attaches its target, so it is refused here too. */
static int authorize(void *self, int action, const char *first, G_GNUC_UNUSED const char *second,
                     G_GNUC_UNUSED const char *schema, G_GNUC_UNUSED const char *trigger) {
  bool refused = action == SQLITE_ATTACH || action == SQLITE_CREATE_VTABLE ||
                 action == SQLITE_DROP_VTABLE ||
                 (action == SQLITE_PRAGMA && !is_harmless_pragma(first));
  ((Database *)self)->refused |= refused;
  return refused ? SQLITE_DENY : SQLITE_OK;
}

static void confine(Database *database) {
  sqlite3 *sqlite = database->sqlite;
  sqlite3_db_config(sqlite, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
  sqlite3_db_config(sqlite, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
  sqlite3_db_config(sqlite, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
  sqlite3_set_authorizer(sqlite, authorize, database);
}

static bool set_up(Database *database) {
  if (!sqlite3_temp_directory) sqlite3_temp_directory = sqlite3_mprintf("%s", spill_directory());
  /* An empty name is a private, temporary database. */
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  return sqlite3_open_v2("", &database->sqlite, flags, NULL) == SQLITE_OK &&
         sqlite3_exec(database->sqlite, SETTINGS, NULL, NULL, NULL) == SQLITE_OK &&
         virtual_tables_create(database->sqlite, "main", database->storage) == SQLITE_OK &&
         sql_functions_create(database->sqlite, database->storage, database->moments) == SQLITE_OK;
}

Database *database_open(Analysis *analysis, const Moment *at, GError **error) {
  g_autoptr(Database) database = g_new0(Database, 1);
  database->storage = storage_new(analysis, sql_tables);
  database->storage->at = at;
  database->moments = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  if (!set_up(database)) {
    fail(error, "cannot start SQLite: %s", sqlite3_errmsg(database->sqlite));
    return NULL;
  }
  confine(database);
  return g_steal_pointer(&database);
}

void database_free(Database *database) {
  sqlite3_close(database->sqlite);
  storage_free(database->storage);
  g_hash_table_unref(database->moments);
  g_free(database);
}

/* The name in "no such table: NAME" and the like, without what qualifies it; or NULL. */
static const char *unknown_name(const char *message, const char *kind) {
  g_autofree char *prefix = g_strdup_printf("no such %s: ", kind);
  if (!g_str_has_prefix(message, prefix)) return NULL;
  const char *dot = strrchr(message, '.');
  return dot ? dot + 1 : message + strlen(prefix);
}

static const char *add_candidates(const char *message, GPtrArray *names) {
  const char *table = unknown_name(message, "table");
  const char *column = unknown_name(message, "column");
  const char *function = unknown_name(message, "function");
  for (const TableSpec *const *spec = sql_tables; *spec; spec++) {
    if (table) g_ptr_array_add(names, (void *)(*spec)->name);
    for (const ColumnSpec *known = (*spec)->columns; column && known->name; known++)
      g_ptr_array_add(names, (void *)known->name);
  }
  for (const SqlFunction *const *list = sql_functions; function && *list; list++)
    for (const SqlFunction *known = *list; known->name; known++)
      g_ptr_array_add(names, (void *)known->name);
  g_ptr_array_add(names, NULL);
  return table ?: column ?: function;
}

static bool explain_failure(Database *database, GError **error) {
  const char *message = sqlite3_errmsg(database->sqlite);
  if (database->refused)
    return fail(error, "a query may not open files, change settings or change the recording's "
                       "tables. `heapledger export --format sqlite` makes a database of your own");
  int code = sqlite3_errcode(database->sqlite);
  if (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
    return fail(error,
                "cannot write a temporary file in %s: %s. Set TMPDIR to a directory with room",
                spill_directory(), message);
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  const char *typed = add_candidates(message, names);
  if (!typed) return fail(error, "%s", message);
  const char *nearest = text_nearest(typed, (const char *const *)names->pdata);
  if (nearest && strcmp(nearest, typed) != 0)
    return fail(error, "%s. Did you mean %s?", message, nearest);
  return fail(error, "%s. `heapledger sql` with no query lists what there is", message);
}

/* Returns SQLITE_DONE, SQLITE_ROW if the sink stopped it, or an error. */
static int run_statement(sqlite3_stmt *statement, const RowSink *sink) {
  int status = sqlite3_step(statement);
  if (!sqlite3_column_count(statement) || (status != SQLITE_ROW && status != SQLITE_DONE))
    return status;
  sink->begin(sink->self, statement);
  while (status == SQLITE_ROW && sink->row(sink->self, statement)) status = sqlite3_step(statement);
  if (sink->end) sink->end(sink->self, status == SQLITE_DONE);
  return status;
}

static void warn_of_unused_moment(const Storage *storage) {
  if (storage->at && !storage_table(storage, &memory_snapshot_table)->rows)
    warnings_add(storage->analysis->warnings,
                 "--at had no effect: it applies only to the memory_snapshot tables.");
}

bool database_run(Database *database, const char *script, const RowSink *sink, GError **error) {
  int status = SQLITE_DONE;
  unsigned number = 0;
  while (*script && status == SQLITE_DONE) {
    sqlite3_stmt *statement = NULL;
    status = sqlite3_prepare_v2(database->sqlite, script, -1, &statement, &script);
    number += statement || status != SQLITE_OK;
    if (status == SQLITE_OK) status = statement ? run_statement(statement, sink) : SQLITE_DONE;
    if (status != SQLITE_DONE && status != SQLITE_ROW) {
      explain_failure(database, error);
      if (number > 1) g_prefix_error(error, "in statement %u: ", number);
    }
    sqlite3_finalize(statement);
  }
  if (!number) return fail(error, "the query is empty");
  warn_of_unused_moment(database->storage);
  return status == SQLITE_DONE || status == SQLITE_ROW;
}
