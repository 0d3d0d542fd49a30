#include "watch/piped.h"

#include "watch/board_maker.h"

enum { PIPED_COLUMNS = 160 };

static void print_rows(const Board *board) {
  if (!board->rows->len) return;
  g_autofree char *heading = board_heading(board);
  puts(heading);
  for (guint i = 0; i < board->rows->len; i++) {
    g_autofree char *text = board_row_text(board, board->rows->pdata[i]);
    puts(text);
  }
}

static void print_look(const Outlook *outlook, size_t rows) {
  BoardQuery query = {.rows = rows, .columns = MAX(view_columns(), PIPED_COLUMNS)};
  g_autoptr(Board) by_size = board_new(outlook, query);
  query.order = BY_GROWTH;
  g_autoptr(Board) by_growth = board_new(outlook, query);
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  g_autofree char *clock = g_date_time_format(now, "%F %T"), *headline = board_headline(by_size);
  printf("%s  %s\n", clock, headline);
  for (size_t i = 0; i < FINDINGS; i++)
    printf("%10s  %s\n", status_name(by_size->findings[i].status), by_size->findings[i].text);
  if (by_growth->warning) printf("%10s  %s\n", "warning", by_growth->warning);
  print_rows(by_size);
  print_rows(by_growth);
  putchar('\n');
}

bool watch_plainly(Outlook *outlook, size_t rows, GError **error) {
  for (bool was_running = true;;) {
    bool is_running = outlook->view->analysis->running;
    if (is_running || was_running) print_look(outlook, rows);
    was_running = is_running;
    if (fflush(stdout) != 0 || !outlook_next_look(outlook)) return true;
    g_usleep((gulong)MAX(outlook_next_look(outlook) - g_get_monotonic_time(), 0));
    if (!outlook_renew(outlook, error)) return false;
  }
}
