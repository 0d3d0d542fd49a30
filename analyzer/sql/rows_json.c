#include "sql/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  View *view;
  JsonOut *out;
  GPtrArray *keys; /* For each column, escaped but without its quotes. */
} Objects;

/* A join often has two columns of one name, and an object can have only one. */
static char *unique_name(GHashTable *taken, const char *name) {
  char *unique = g_utf8_make_valid(name, -1);
  for (unsigned number = 1; g_hash_table_contains(taken, unique); number++) {
    g_free(unique);
    unique = g_strdup_printf("%s:%u", name, number);
  }
  g_hash_table_add(taken, unique);
  return unique;
}

static char *escaped(const char *name) {
  json_t *string = json_from_text(name);
  char *quoted = json_encode(string);
  char *key = g_strndup(quoted + 1, strlen(quoted) - 2);
  free(quoted);
  json_decref(string);
  return key;
}

static void begin(void *self, sqlite3_stmt *statement) {
  Objects *objects = self;
  g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  objects->out = view_json_begin(objects->view);
  objects->keys = g_ptr_array_new_with_free_func(g_free);
  json_out_array(objects->out, "columns");
  for (int column = 0; column < sqlite3_column_count(statement); column++) {
    const char *name = unique_name(taken, sqlite3_column_name(statement, column));
    json_out_string(objects->out, NULL, name);
    g_ptr_array_add(objects->keys, escaped(name));
  }
  json_out_close(objects->out);
  json_out_array(objects->out, "rows");
}

static void write_value(JsonOut *out, const char *key, sqlite3_stmt *statement, int column) {
  int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_INTEGER) {
    json_out_signed(out, key, sqlite3_column_int64(statement, column));
    return;
  }
  bool is_number = type == SQLITE_FLOAT && isfinite(sqlite3_column_double(statement, column));
  g_autofree char *text = row_value_text(statement, column);
  (is_number ? json_out_encoded : json_out_string)(out, key, text);
}

static bool row(void *self, sqlite3_stmt *statement) {
  Objects *objects = self;
  json_out_object(objects->out, NULL);
  for (guint column = 0; column < objects->keys->len; column++)
    write_value(objects->out, objects->keys->pdata[column], statement, (int)column);
  json_out_close(objects->out);
  return !ferror(stdout);
}

static void end(void *self, bool whole) {
  Objects *objects = self;
  json_out_close(objects->out);
  if (!whole)
    warnings_add(objects->view->analysis->warnings, "The query failed: rows are missing.");
  view_json_end(objects->view);
  g_ptr_array_unref(objects->keys);
}

RowSink rows_as_json(View *view) {
  Objects *objects = g_new(Objects, 1);
  *objects = (Objects){.view = view};
  return (RowSink){objects, begin, row, end};
}
