#include "tables/table.h"

#include "tables/search.h"

Table *table_new(const TableSpec *spec, StringPool *strings, GError **failure) {
  size_t count = 1;
  while (spec->columns[count].name) count++;
  Table *table = g_new(Table, 1);
  *table = (Table){.spec = spec,
                   .strings = strings,
                   .column_count = count,
                   .columns = g_new(Column, count),
                   .lookups = g_new0(ColumnLookups, count)};
  for (size_t i = 0; i < count; i++) table->columns[i] = (Column){.failure = failure};
  return table;
}

void table_free(Table *table) {
  for (size_t i = 0; i < table->column_count; i++) {
    column_clear(&table->columns[i]);
    column_lookups_clear(&table->lookups[i]);
  }
  g_free(table->columns);
  g_free(table->lookups);
  g_free(table);
}

static Stored store_cell(Table *table, Cell cell) {
  if (cell.type == CELL_NULL) return STORED_NULL;
  if (cell.type == CELL_TEXT) return stored_integer(string_pool_add(table->strings, cell.text));
  return stored_integer(cell.integer); /* For a real, its bits. */
}

void table_put(Table *table, uint64_t id, const Cell *cells, size_t count) {
  size_t column = 0;
  for (size_t i = 0; i < count; i++, column++) {
    while (table->spec->columns[column].kind == COLUMN_ROW_ID) column++;
    g_assert(column < table->column_count);
    column_set(&table->columns[column], id - 1, store_cell(table, cells[i]));
  }
  table->rows = MAX(table->rows, id);
}

uint64_t table_append(Table *table, const Cell *cells, size_t count) {
  table_put(table, table->rows + 1, cells, count);
  return table->rows;
}

Cell table_cell(const Table *table, size_t column, uint64_t row) {
  Stored stored = table_stored(table, column, row);
  if (stored == STORED_NULL) return NO_VALUE;
  Cell cell = INTEGER(integer_of(stored));
  ColumnKind kind = table->spec->columns[column].kind;
  if (kind == COLUMN_TEXT) return TEXT(string_pool_text(table->strings, (StringId)cell.integer));
  if (kind == COLUMN_REAL) cell.type = CELL_REAL;
  return cell;
}
