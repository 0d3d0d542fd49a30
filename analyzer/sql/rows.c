#include "sql/rows.h"

static char *hexadecimal(const uint8_t *bytes, int count) {
  GString *text = g_string_new(NULL);
  for (int i = 0; i < count; i++) g_string_append_printf(text, "%02X", bytes[i]);
  return g_string_free(text, FALSE);
}

/* SQLite's own text has 15 digits, which is the shortest for most values but rounds some. */
static char *real_text(sqlite3_stmt *statement, int column) {
  double value = sqlite3_column_double(statement, column);
  const char *usual = (const char *)sqlite3_column_text(statement, column);
  if (g_ascii_strtod(usual, NULL) == value) return g_strdup(usual);
  char exact[G_ASCII_DTOSTR_BUF_SIZE];
  return g_strdup(g_ascii_dtostr(exact, sizeof exact, value));
}

char *row_value_text(sqlite3_stmt *statement, int column) {
  int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return NULL;
  if (type == SQLITE_FLOAT) return real_text(statement, column);
  const void *bytes = type == SQLITE_BLOB ? sqlite3_column_blob(statement, column)
                                          : sqlite3_column_text(statement, column);
  int count = sqlite3_column_bytes(statement, column);
  return type == SQLITE_BLOB ? hexadecimal(bytes, count) : g_utf8_make_valid(bytes ?: "", count);
}
