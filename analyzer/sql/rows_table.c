/* The first rows are held back to choose the widths. A wider value later only shifts its line. */
#include "base/text.h"
#include "sql/rows.h"

enum { HELD_ROWS = 1000, MAX_PADDED_WIDTH = 120 };

typedef struct {
  size_t width;
  bool has_text; /* Otherwise it is aligned to the right. */
} Layout;

typedef struct {
  unsigned results;
  int columns;
  Layout *layouts;
  GPtrArray *held; /* The cells, from the heading on. NULL once they are printed. */
} Grid;

static size_t width_of(const char *text) {
  size_t width = 0;
  for (; *text; text = g_utf8_next_char(text)) {
    gunichar letter = g_utf8_get_char(text);
    width += letter < 0x80 ? 1 : !g_unichar_iszerowidth(letter) + g_unichar_iswide(letter);
  }
  return width;
}

static void print_cell(const Grid *grid, int column, const char *text) {
  const Layout *layout = &grid->layouts[column];
  size_t width = width_of(text);
  int padding = width < layout->width ? (int)(layout->width - width) : 0;
  bool last = column == grid->columns - 1;
  printf("%*s%s%*s%s", layout->has_text ? 0 : padding, "", text,
         layout->has_text && !last ? padding : 0, "", last ? "\n" : "  ");
}

static void print_rule(const Grid *grid) {
  for (int column = 0; column < grid->columns; column++) {
    g_autofree char *dashes = g_strnfill(grid->layouts[column].width, '-');
    print_cell(grid, column, dashes);
  }
}

static void print_held(Grid *grid) {
  for (guint i = 0; i < grid->held->len; i++) {
    print_cell(grid, (int)i % grid->columns, grid->held->pdata[i]);
    if ((int)i == grid->columns - 1) print_rule(grid);
  }
  g_clear_pointer(&grid->held, g_ptr_array_unref);
}

static void add_cell(Grid *grid, int column, const char *text) {
  g_autofree char *safe = text_safe(text);
  if (!grid->held) {
    print_cell(grid, column, safe);
    return;
  }
  size_t width = width_of(safe);
  Layout *layout = &grid->layouts[column];
  layout->width = CLAMP(width, layout->width, MAX_PADDED_WIDTH);
  g_ptr_array_add(grid->held, g_steal_pointer(&safe));
}

static void begin(void *self, sqlite3_stmt *statement) {
  Grid *grid = self;
  if (grid->results++) putchar('\n');
  grid->columns = sqlite3_column_count(statement);
  grid->layouts = g_new0(Layout, grid->columns);
  grid->held = g_ptr_array_new_with_free_func(g_free);
  for (int column = 0; column < grid->columns; column++)
    add_cell(grid, column, sqlite3_column_name(statement, column));
}

static bool row(void *self, sqlite3_stmt *statement) {
  Grid *grid = self;
  for (int column = 0; column < grid->columns; column++) {
    if (grid->held && sqlite3_column_type(statement, column) == SQLITE_TEXT)
      grid->layouts[column].has_text = true;
    g_autofree char *text = row_value_text(statement, column);
    add_cell(grid, column, text ?: "NULL");
  }
  if (grid->held && grid->held->len / grid->columns > HELD_ROWS) print_held(grid);
  return !ferror(stdout);
}

static void end(void *self, G_GNUC_UNUSED bool whole) {
  Grid *grid = self;
  if (grid->held) print_held(grid);
  g_free(grid->layouts);
}

RowSink rows_as_table(G_GNUC_UNUSED View *view) {
  return (RowSink){g_new0(Grid, 1), begin, row, end};
}
