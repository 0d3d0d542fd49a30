/* Every table of `heapledger sql`, as a plain database. */
#include "base/error.h"
#include "export/export.h"
#include "sql/catalog.h"
#include "sql/virtual_tables.h"

#include <inttypes.h>

/* The file is new and is renamed into place afterwards, so it needs no journal. */
static const char BEGINNING[] = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                                "CREATE TABLE warning(message TEXT);";

static bool execute(sqlite3 *database, const char *statements) {
  return sqlite3_exec(database, statements, NULL, NULL, NULL) == SQLITE_OK;
}

static bool is_constant(const Table *table, size_t column) {
  Stored first = table_stored(table, column, 0);
  for (uint64_t row = 1; row < table->rows; row++)
    if (table_stored(table, column, row) != first) return false;
  return true;
}

/* Each cell that SQLite asks for costs a call, and most large tables have constant columns. Rows
 * come in order, and it appends one with no id without a search for its place. */
static void append_source(GString *text, const Table *table, size_t column) {
  const ColumnSpec *spec = &table->spec->columns[column];
  Cell first = table_cell(table, column, 0);
  if ((column == 0 && spec->kind == COLUMN_ROW_ID) ||
      (first.type == CELL_NULL && is_constant(table, column)))
    g_string_append(text, "NULL");
  else if (first.type == CELL_INTEGER && is_constant(table, column))
    g_string_append_printf(text, "%" PRId64, first.integer);
  else
    g_string_append_printf(text, "\"%s\"", spec->name);
}

static char *insertion_into(const Table *table) {
  GString *text = g_string_new(NULL);
  g_string_printf(text, "INSERT INTO main.%s SELECT ", table->spec->name);
  for (size_t i = 0; i < table->column_count; i++) {
    if (i) g_string_append(text, ", ");
    append_source(text, table, i);
  }
  g_string_append_printf(text, " FROM temp.%s", table->spec->name);
  return g_string_free(text, FALSE);
}

static bool copy_table(sqlite3 *database, const Table *table) {
  g_autofree char *declaration = table_declaration(table->spec);
  g_autofree char *insertion = insertion_into(table);
  return execute(database, declaration) && execute(database, insertion);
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
  for (guint i = 0; i < storage->tables->len; i++)
    if (!copy_table(database, storage->tables->pdata[i])) return false;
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
