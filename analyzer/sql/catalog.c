#include "sql/catalog.h"

#include "tables/allocations.h"
#include "tables/args.h"
#include "tables/retention_tables.h"
#include "tables/snapshot_tables.h"
#include "tables/tables.h"

const TableSpec *const sql_tables[] = {
    &allocation_table,
    &category_table,
    &heap_profile_table,
    &slice_table,
    &counter_table,
    &track_table,
    &counter_track_table,
    &process_counter_track_table,
    &scan_table,
    &retention_node_table,
    &retention_edge_table,
    &retention_root_table,
    &memory_snapshot_table,
    &process_memory_snapshot_table,
    &memory_snapshot_node_table,
    &memory_snapshot_edge_table,
    &process_table,
    &thread_table,
    &thread_track_table,
    &heap_table,
    &metadata_table,
    &callsite_table,
    &frame_table,
    &symbol_table,
    &mapping_table,
    &args_table,
    &stats_table,
    NULL,
};

static const char *type_name(ColumnKind kind) {
  if (kind == COLUMN_REAL) return "REAL";
  return kind == COLUMN_TEXT ? "TEXT" : "INTEGER";
}

char *table_declaration(const TableSpec *spec) {
  GString *text = g_string_new(NULL);
  g_string_printf(text, "CREATE TABLE %s(", spec->name);
  for (const ColumnSpec *column = spec->columns; column->name; column++) {
    bool first = column == spec->columns;
    bool is_key = first && (column->kind == COLUMN_ROW_ID || column->kind == COLUMN_ID);
    g_string_append_printf(text, "%s\"%s\" %s%s", first ? "" : ", ", column->name,
                           type_name(column->kind), is_key ? " PRIMARY KEY" : "");
  }
  return g_string_free(g_string_append_c(text, ')'), FALSE);
}
