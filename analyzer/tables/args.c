#include "tables/args.h"

#include <inttypes.h>

enum { ARGS_KEY = 3, ARGS_INTEGER, ARGS_TEXT, ARGS_REAL };

static char *display_value(Cell value) {
  char real[G_ASCII_DTOSTR_BUF_SIZE];
  if (value.type == CELL_INTEGER) return g_strdup_printf("%" PRId64, value.integer);
  return g_strdup(value.type == CELL_TEXT ? value.text
                                          : g_ascii_dtostr(real, sizeof real, value.real));
}

static void add_arg(Table *table, uint64_t set, const Arg *arg) {
  static const char *const types[] = {
      [CELL_INTEGER] = "int", [CELL_REAL] = "real", [CELL_TEXT] = "string"};
  Cell value = arg->value;
  g_autofree char *display = display_value(value);
  table_append(table, CELLS(KEY(set), TEXT(arg->key), TEXT(arg->key),
                            value.type == CELL_INTEGER ? value : NO_VALUE,
                            value.type == CELL_TEXT ? value : NO_VALUE,
                            value.type == CELL_REAL ? value : NO_VALUE, TEXT(types[value.type]),
                            TEXT(display)));
}

uint64_t args_add(Storage *storage, const Arg *args, size_t count) {
  Table *table = storage_table(storage, &args_table);
  uint64_t set = ++storage->arg_sets;
  for (size_t i = 0; i < count; i++)
    if (args[i].value.type != CELL_NULL) add_arg(table, set, &args[i]);
  column_set(&storage->arg_set_ends, set, table->rows);
  return set;
}

static Cell value_of(const Table *table, uint64_t row) {
  Cell value = NO_VALUE;
  for (size_t column = ARGS_INTEGER; column <= ARGS_REAL && value.type == CELL_NULL; column++)
    value = table_cell(table, column, row);
  return value;
}

bool args_find(Storage *storage, uint64_t set, const char *key, Cell *value, GError **error) {
  Table *table = storage_table(storage, &args_table);
  *value = NO_VALUE;
  if (set > storage->arg_sets && !storage_build(storage, table, 0, error)) return false;
  if (!set || set > storage->arg_sets) return true;
  uint64_t end = column_get(&storage->arg_set_ends, set);
  for (uint64_t row = column_get(&storage->arg_set_ends, set - 1); row < end; row++)
    if (g_strcmp0(table_cell(table, ARGS_KEY, row).text, key) == 0) *value = value_of(table, row);
  return true;
}

static bool build_args(Storage *storage, GError **error) {
  for (guint i = 0; i < storage->tables->len; i++) {
    Table *table = storage->tables->pdata[i];
    if (table->spec->flags & TABLE_HAS_ARGS && !storage_build(storage, table, 0, error))
      return false;
  }
  return true;
}

const TableSpec args_table = {
    "args", "Keys and values, in the sets that arg_set_id names", build_args,
    COLUMNS({"id", COLUMN_ROW_ID}, {"arg_set_id", COLUMN_KEY}, {"flat_key", COLUMN_TEXT},
            {"key", COLUMN_TEXT}, {"int_value", COLUMN_INTEGER}, {"string_value", COLUMN_TEXT},
            {"real_value", COLUMN_REAL}, {"value_type", COLUMN_TEXT},
            {"display_value", COLUMN_TEXT})};
