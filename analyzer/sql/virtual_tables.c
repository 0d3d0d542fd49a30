#include "sql/virtual_tables.h"

#include "sql/catalog.h"
#include "sql/plan.h"

typedef struct {
  sqlite3_vtab base;
  Storage *storage;
  Table *table;
} VirtualTable;

typedef struct {
  sqlite3_vtab_cursor base;
  Search search;
  bool at_end;
} TableCursor;

static Table *table_named(const Storage *storage, const char *name) {
  for (guint i = 0; i < storage->tables->len; i++) {
    Table *table = storage->tables->pdata[i];
    if (g_str_equal(table->spec->name, name)) return table;
  }
  return NULL;
}

static int on_connect(sqlite3 *database, void *storage, int count, const char *const *arguments,
                      sqlite3_vtab **result, G_GNUC_UNUSED char **message) {
  enum { FIRST_ARGUMENT = 3 }; /* After the names of the module, the schema and the table. */
  Table *table = count > FIRST_ARGUMENT ? table_named(storage, arguments[FIRST_ARGUMENT]) : NULL;
  if (!table) return SQLITE_ERROR;
  g_autofree char *declaration = table_declaration(table->spec);
  int status = sqlite3_declare_vtab(database, declaration);
  if (status != SQLITE_OK) return status;
  sqlite3_vtab_config(database, SQLITE_VTAB_INNOCUOUS);
  VirtualTable *self = g_new(VirtualTable, 1);
  *self = (VirtualTable){.storage = storage, .table = table};
  *result = &self->base;
  return SQLITE_OK;
}

static int on_disconnect(sqlite3_vtab *self) {
  g_free(self);
  return SQLITE_OK;
}

/* This runs while the statement is compiled, so all its needs are known before any is met. */
static int on_best_index(sqlite3_vtab *base, sqlite3_index_info *info) {
  Table *table = ((VirtualTable *)base)->table;
  table_want(table, info->colUsed);
  return plan_choose(table, info);
}

static int on_open(G_GNUC_UNUSED sqlite3_vtab *base, sqlite3_vtab_cursor **result) {
  TableCursor *cursor = g_new0(TableCursor, 1);
  *result = &cursor->base;
  return SQLITE_OK;
}

static int on_close(sqlite3_vtab_cursor *cursor) {
  g_free(cursor);
  return SQLITE_OK;
}

static int on_next(sqlite3_vtab_cursor *base) {
  TableCursor *cursor = (TableCursor *)base;
  cursor->at_end = !search_next(&cursor->search);
  return SQLITE_OK;
}

static int on_filter(sqlite3_vtab_cursor *base, int order, const char *steps,
                     G_GNUC_UNUSED int count, sqlite3_value **values) {
  VirtualTable *self = (VirtualTable *)base->pVtab;
  if (!table_missing_columns(self->table) || storage_build_wanted(self->storage, NULL))
    plan_start(&((TableCursor *)base)->search, self->table, order, steps, values);
  if (!self->storage->failure) return on_next(base);
  sqlite3_free(self->base.zErrMsg);
  self->base.zErrMsg = sqlite3_mprintf("%s", self->storage->failure->message);
  return SQLITE_ERROR;
}

static int on_eof(sqlite3_vtab_cursor *base) { return ((TableCursor *)base)->at_end; }

void result_cell(sqlite3_context *context, Cell cell) {
  switch (cell.type) {
  case CELL_NULL: sqlite3_result_null(context); break;
  case CELL_INTEGER: sqlite3_result_int64(context, cell.integer); break;
  case CELL_REAL: sqlite3_result_double(context, cell.real); break;
  case CELL_TEXT: sqlite3_result_text(context, cell.text, -1, SQLITE_STATIC); break;
  }
}

static int on_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  const Search *search = &((TableCursor *)base)->search;
  result_cell(context, table_cell(search->table, (size_t)column, search->row));
  return SQLITE_OK;
}

static int on_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *id) {
  *id = (sqlite3_int64)((TableCursor *)base)->search.row + 1;
  return SQLITE_OK;
}

/* Having no xUpdate makes the tables read-only. */
static const sqlite3_module MODULE = {.xCreate = on_connect,
                                      .xConnect = on_connect,
                                      .xBestIndex = on_best_index,
                                      .xDisconnect = on_disconnect,
                                      .xDestroy = on_disconnect,
                                      .xOpen = on_open,
                                      .xClose = on_close,
                                      .xFilter = on_filter,
                                      .xNext = on_next,
                                      .xEof = on_eof,
                                      .xColumn = on_column,
                                      .xRowid = on_rowid};

int virtual_tables_create(sqlite3 *database, const char *schema, Storage *storage) {
  int status = sqlite3_create_module(database, "recording", &MODULE, storage);
  for (guint i = 0; i < storage->tables->len && status == SQLITE_OK; i++) {
    const char *name = ((Table *)storage->tables->pdata[i])->spec->name;
    g_autofree char *statement =
        g_strdup_printf("CREATE VIRTUAL TABLE %s.%s USING recording(%s)", schema, name, name);
    status = sqlite3_exec(database, statement, NULL, NULL, NULL);
  }
  return status;
}
