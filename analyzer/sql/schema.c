#include "sql/schema.h"

#include "sql/catalog.h"
#include "sql/functions.h"
#include "top/lifetime.h"
#include "view/view.h"

static void print_table(const TableSpec *table) {
  g_autoptr(GString) columns = g_string_new(NULL);
  for (const ColumnSpec *column = table->columns; column->name; column++)
    g_string_append_printf(columns, "%s%s", columns->len ? ", " : "", column->name);
  print_paragraph(STYLE_BOLD, "%s", table->name);
  print_paragraph(STYLE_DIM, "    %s.", table->description);
  print_paragraph(STYLE_PLAIN, "    %s", columns->str);
}

void schema_print_text(void) {
  for (const TableSpec *const *table = sql_tables; *table; table++) print_table(*table);
  puts("\nFunctions:");
  for (const SqlFunction *const *list = sql_functions; *list; list++) {
    for (const SqlFunction *function = *list; function->name; function++) {
      print_paragraph(STYLE_BOLD, "%s(%s)", function->name, function->parameters);
      print_paragraph(STYLE_DIM, "    %s.", function->description);
    }
  }
  puts("\nLifetime rules:");
  for (const LifetimeRule *rule = lifetime_rules(); rule->name; rule++)
    printf("  %-7s %-22s %s\n", rule->short_name, rule->name, rule->meaning);
}

static void write_table(JsonOut *out, const TableSpec *table) {
  json_out_object(out, NULL);
  json_out_string(out, "name", table->name);
  json_out_string(out, "description", table->description);
  json_out_array(out, "columns");
  for (const ColumnSpec *column = table->columns; column->name; column++)
    json_out_string(out, NULL, column->name);
  json_out_close(out);
  json_out_close(out);
}

void schema_print_json(void) {
  JsonOut out = {.file = stdout};
  json_out_object(&out, NULL);
  json_out_array(&out, "tables");
  for (const TableSpec *const *table = sql_tables; *table; table++) write_table(&out, *table);
  json_out_close(&out);
  json_out_value(&out, "warnings", json_array());
  json_out_close(&out);
}
