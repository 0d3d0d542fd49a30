#include "base/text.h"
#include "sql/rows.h"

#include <string.h>
#include <unistd.h>

typedef struct {
  unsigned results;
  bool on_terminal;
} Csv;

static bool starts_like_a_formula(const char *text) {
  if (*text == '\t' || *text == '\r') return true;
  text += strspn(text, " \t\r\n");
  return *text && strchr("=+-@", *text);
}

/* Spreadsheets in many locales split at semicolons, so those are quoted too. */
static void print_text(const Csv *csv, const char *given) {
  g_autofree char *safe = csv->on_terminal ? text_safe(given) : NULL;
  const char *text = safe ?: given;
  bool quoted = !*text || strpbrk(text, ",;\"\t\r\n");
  if (quoted) putchar('"');
  if (starts_like_a_formula(text)) putchar('\'');
  for (; *text; text++) {
    if (*text == '"') putchar('"');
    putchar_unlocked(*text);
  }
  if (quoted) putchar('"');
}

static void end_field(sqlite3_stmt *statement, int column) {
  putchar_unlocked(column == sqlite3_column_count(statement) - 1 ? '\n' : ',');
}

static void begin(void *self, sqlite3_stmt *statement) {
  Csv *csv = self;
  if (csv->results++) putchar('\n');
  for (int column = 0; column < sqlite3_column_count(statement); column++) {
    g_autofree char *name = g_utf8_make_valid(sqlite3_column_name(statement, column), -1);
    print_text(csv, name);
    end_field(statement, column);
  }
}

static void print_value(const Csv *csv, sqlite3_stmt *statement, int column) {
  int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_INTEGER) { /* Nearly every value, so it is not copied. */
    fputs_unlocked((const char *)sqlite3_column_text(statement, column), stdout);
    return;
  }
  g_autofree char *text = row_value_text(statement, column);
  if (type == SQLITE_FLOAT)
    fputs(text, stdout);
  else if (text)
    print_text(csv, text);
}

static bool row(void *self, sqlite3_stmt *statement) {
  for (int column = 0; column < sqlite3_column_count(statement); column++) {
    print_value(self, statement, column);
    end_field(statement, column);
  }
  return !ferror(stdout);
}

RowSink rows_as_csv(G_GNUC_UNUSED View *view) {
  Csv *csv = g_new(Csv, 1);
  *csv = (Csv){.on_terminal = isatty(STDOUT_FILENO)};
  return (RowSink){csv, begin, row, NULL};
}
