#include "tables/storage.h"

#include "base/error.h"
#include "index/index.h"
#include "index/seek.h"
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

/* False, with a copy of it, if there has been a failure. */
static bool storage_is_sound(const Storage *storage, GError **error) {
  return !storage->failure || fail(error, "%s", storage->failure->message);
}

void table_want(Table *table, ColumnSet columns) { table->wanted |= columns | THE_ROWS; }

static void note_failure(Storage *storage, GError **error) {
  if (!storage->failure) storage->failure = g_steal_pointer(error);
}

static ColumnSet walked_columns(const Table *table) {
  return table->spec->walk ? table->spec->walk->columns : 0;
}

static void build_if_wanted(Storage *storage, const Table *table) {
  if (storage->failure || !(table_missing_columns(table) & ~walked_columns(table))) return;
  g_autoptr(GError) error = NULL;
  if (!table->spec->build(storage, &error)) note_failure(storage, &error);
  for (guint i = 0; i < storage->tables->len && !storage->failure; i++) {
    Table *other = storage->tables->pdata[i];
    if (other->spec->build == table->spec->build) other->built |= ~walked_columns(other);
  }
}

static void finish_walk(Storage *storage, const TableWalk *walk, void *self) {
  g_autoptr(GError) error = NULL;
  if (!walk->finish(storage, self, &error)) note_failure(storage, &error);
  for (guint i = 0; i < storage->tables->len && !storage->failure; i++) {
    Table *table = storage->tables->pdata[i];
    if (table->spec->walk == walk)
      table->built |= table->spec->flags & TABLE_LAZY_COLUMNS ? table->wanted : walk->columns;
  }
}

static bool build_tables(Storage *storage, Table *const *tables, size_t count, GError **error) {
  index_update(storage->analysis, NULL);
  for (size_t i = 0; i < count; i++) build_if_wanted(storage, tables[i]);

  g_autoptr(GPtrArray) walks = g_ptr_array_new();
  g_autoptr(GArray) walkers = g_array_new(false, false, sizeof(Walker));
  for (size_t i = 0; i < count && !storage->failure; i++) {
    const TableWalk *walk = tables[i]->spec->walk;
    if (!table_missing_columns(tables[i]) || g_ptr_array_find(walks, walk, NULL)) continue;
    Walker walker = walk->start(storage);
    g_ptr_array_add(walks, (void *)walk);
    g_array_append_val(walkers, walker);
  }
  if (walks->len) index_walk(storage->analysis, &g_array_index(walkers, Walker, 0), walkers->len);
  for (guint i = 0; i < walks->len; i++)
    finish_walk(storage, walks->pdata[i], g_array_index(walkers, Walker, i).self);
  return storage_is_sound(storage, error);
}

bool storage_build(Storage *storage, Table *table, ColumnSet columns, GError **error) {
  table_want(table, columns);
  if (!table_missing_columns(table)) return storage_is_sound(storage, error);
  return build_tables(storage, &table, 1, error);
}

bool storage_build_wanted(Storage *storage, GError **error) {
  return build_tables(storage, (Table **)storage->tables->pdata, storage->tables->len, error);
}
