/* Every table of `heapledger sql`, as a plain database. */
#include "base/error.h"
#include "export/export.h"
#include "sql/catalog.h"
#include "sql/virtual_tables.h"

/* The file is new and is renamed into place afterwards, so it needs no journal. */
static const char BEGINNING[] = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                                "CREATE TABLE warning(message TEXT);";

static bool execute(sqlite3 *database, const char *statements) {
  return sqlite3_exec(database, statements, NULL, NULL, NULL) == SQLITE_OK;
}

static bool copy_table(sqlite3 *database, const TableSpec *spec) {
  g_autofree char *declaration = table_declaration(spec);
  g_autofree char *statements = g_strdup_printf("%s; INSERT INTO main.%s SELECT * FROM temp.%s",
                                                declaration, spec->name, spec->name);
  return execute(database, statements);
}

static bool add_warnings(sqlite3 *database, Analysis *analysis) {
  g_auto(GStrv) warnings = analysis_warnings(analysis);
  bool added = true;
  for (char **warning = warnings; *warning && added; warning++) {
    g_autofree char *valid = g_utf8_make_valid(*warning, -1);
    char *statement = sqlite3_mprintf("INSERT INTO warning VALUES(%Q)", valid);
    added = execute(database, statement);
    sqlite3_free(statement);
  }
  return added;
}

static bool fill(sqlite3 *database, Storage *storage) {
  if (virtual_tables_create(database, "temp", storage) != SQLITE_OK ||
      !execute(database, BEGINNING))
    return false;
  for (const TableSpec *const *spec = sql_tables; *spec; spec++)
    if (!copy_table(database, *spec)) return false;
  return add_warnings(database, storage->analysis) && execute(database, "COMMIT");
}

static bool write_sqlite(const Export *export, GError **error) {
  g_autoptr(Storage) storage = storage_new(export->analysis, sql_tables);
  /* Asked for together, they share one pass over the events. */
  for (guint i = 0; i < storage->tables->len; i++)
    table_want(storage->tables->pdata[i], ALL_COLUMNS);
  if (!storage_build_wanted(storage, error)) return false;
  /* A relative name that starts with "file:" would be read as a URI. */
  g_autofree char *path = g_canonicalize_filename(export->output->temporary, NULL);
  sqlite3 *database = NULL;
  bool written = sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                                 NULL) == SQLITE_OK &&
                 fill(database, storage);
  if (!written) fail(error, "cannot write the database: %s", sqlite3_errmsg(database));
  sqlite3_close(database);
  return written;
}

const ExportFormat sqlite_format = {
    .name = "sqlite",
    .viewer = "sqlite3",
    .flags = EXPORT_BINARY | EXPORT_NEEDS_PATH,
    .write = write_sqlite,
};
