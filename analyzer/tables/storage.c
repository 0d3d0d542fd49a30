#include "tables/storage.h"

#include "base/error.h"
#include "tables/callsites.h"

/* No column has this bit. It stands for the rows themselves, as in count(*). */
#define THE_ROWS COLUMN_BIT(63)

Storage *storage_new(Analysis *analysis, const TableSpec *const *specs) {
  Storage *storage = g_new(Storage, 1);
  *storage = (Storage){.analysis = analysis,
                       .tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free),
                       .strings = string_pool_new(),
                       .callsites = callsites_new(analysis),
                       .arg_set_ends = {.failure = &storage->failure}};
  for (; *specs; specs++)
    g_ptr_array_add(storage->tables, table_new(*specs, storage->strings, &storage->failure));
  return storage;
}

void storage_free(Storage *storage) {
  g_ptr_array_unref(storage->tables);
  string_pool_free(storage->strings);
  callsites_free(storage->callsites);
  column_clear(&storage->arg_set_ends);
  g_clear_error(&storage->failure);
  g_free(storage);
}

Table *storage_table(const Storage *storage, const TableSpec *spec) {
  Table **table = (Table **)storage->tables->pdata;
  while ((*table)->spec != spec) table++;
  return *table;
}

bool storage_is_sound(const Storage *storage, GError **error) {
  return !storage->failure || fail(error, "%s", storage->failure->message);
}

void table_want(Table *table, ColumnSet columns) { table->wanted |= columns | THE_ROWS; }

static void mark_built(Storage *storage, const TableSpec *spec) {
  for (guint i = 0; i < storage->tables->len; i++) {
    Table *table = storage->tables->pdata[i];
    if (table->spec->build != spec->build) continue;
    table->built = table->spec->flags & TABLE_LAZY_COLUMNS ? table->wanted : ~(ColumnSet)0;
  }
}

static void build_if_wanted(Storage *storage, Table *table) {
  if (storage->failure || !table_missing_columns(table)) return;
  g_autoptr(GError) error = NULL;
  if (table->spec->build(storage, &error))
    mark_built(storage, table->spec);
  else if (!storage->failure)
    storage->failure = g_steal_pointer(&error);
}

bool storage_build(Storage *storage, Table *table, ColumnSet columns, GError **error) {
  table_want(table, columns);
  build_if_wanted(storage, table);
  return storage_is_sound(storage, error);
}

bool storage_build_wanted(Storage *storage, GError **error) {
  for (guint i = 0; i < storage->tables->len; i++)
    build_if_wanted(storage, storage->tables->pdata[i]);
  return storage_is_sound(storage, error);
}
