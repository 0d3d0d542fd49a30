#include "watch/screen.h"

#include "watch/canvas.h"
#include "watch/chart.h"

#include <string.h>

enum {
  STATUS_COLUMNS = 9,
  LINES_FOR_EACH_OF_THE_CHART = 4,
  LOWEST_CHART = 3,
  HIGHEST_CHART = 12,
  LINES_FOR_LONG_FINDINGS = 24,
  COLUMNS_FOR_WIDE_KEYS = 100,
};

/* Returns the next row. */
static int draw_finding(int row, Ink ink, const char *label, const char *text) {
  canvas_put(row, 0, ink, label);
  if (LINES < LINES_FOR_LONG_FINDINGS || COLS <= STATUS_COLUMNS) {
    canvas_put(row, STATUS_COLUMNS, INK_PLAIN, text);
    return row + 1;
  }
  const char *end = view_line_end(text, COLS - STATUS_COLUMNS);
  g_autofree char *first = g_strndup(text, (size_t)(end - text));
  canvas_put(row++, STATUS_COLUMNS, INK_PLAIN, first);
  if (*end) canvas_put(row++, STATUS_COLUMNS, INK_PLAIN, end + 1);
  return row;
}

static int draw_findings(const Board *board, int row) {
  static const Ink inks[STATUSES] = {
      [STATUS_TROUBLE] = INK_BAD, [STATUS_UNKNOWN] = INK_DOUBT, [STATUS_CLEAR] = INK_GOOD};
  for (const BoardFinding *finding = board->findings; finding < board->findings + FINDINGS;
       finding++)
    row = draw_finding(row, inks[finding->status], status_name(finding->status), finding->text);
  return board->warning ? draw_finding(row, INK_DOUBT, "warning", board->warning) : row;
}

/* Returns how many are shown. */
static int settle(Scroll *scroll, guint count, int height) {
  scroll->cursor = MAX(MIN(scroll->cursor, (int)count - 1), 0);
  scroll->first_shown = CLAMP(scroll->first_shown, scroll->cursor - height + 1, scroll->cursor);
  scroll->first_shown = MAX(MIN(scroll->first_shown, (int)count - height), 0);
  return MIN(height, (int)count - scroll->first_shown);
}

static void draw_rows(Screen *screen, int top) {
  const Board *board = screen->board;
  g_autofree char *heading = board_heading(board);
  canvas_put_line(top++, INK_BOLD, heading);
  int shown = settle(&screen->rows, board->rows->len, screen->list_height);
  for (int i = screen->rows.first_shown; shown-- > 0; i++) {
    g_autofree char *text = board_row_text(board, board->rows->pdata[i]);
    canvas_put_line(top++, i == screen->rows.cursor ? INK_BAR : INK_PLAIN, text);
  }
  if (!board->rows->len)
    canvas_put(top, STATUS_COLUMNS, INK_DIM,
               board->query.order == BY_GROWTH ? "Nothing has grown lately." : "Nothing is live.");
}

static void draw_calls(Screen *screen, int top) {
  const BoardRow *site = screen->opened;
  g_autofree char *heading = g_strdup_printf("The stack of %s, innermost call first",
                                             format_amount(site->figures.live).text);
  canvas_put_line(top++, INK_BOLD, heading);
  int shown = settle(&screen->calls, site->calls->len, screen->list_height);
  for (int i = screen->calls.first_shown; shown-- > 0; i++, top++) {
    const BoardCall *call = &g_array_index(site->calls, BoardCall, i);
    canvas_put(top, 0, INK_BOLD, i == screen->calls.cursor ? ">" : "");
    int column = canvas_put(top, 2, call->is_runtime ? INK_DIM : INK_PLAIN, call->name);
    int last_place = COLS - 2 - (int)g_utf8_strlen(call->place, -1);
    column = canvas_put(top, CLAMP(column, 0, MAX(last_place, COLS / 2)), INK_DIM, "  ");
    canvas_put(top, column, INK_DIM, call->place);
  }
}

static void draw_keys(const Screen *screen) {
  static const char *const in_a_list[] = {"q", "quit",      "Enter", "open",     "s", "size",
                                          "g", "growth",    "b",     "blocks",   "c", "categories",
                                          "p", "processes", "S",     "snapshot", NULL};
  static const char *const in_a_stack[] = {"q", "quit", "Esc", "back", "S", "snapshot", NULL};
  canvas_put_line(LINES - 1, screen->message ? INK_BAR : INK_PLAIN, screen->message ?: "");
  int column = 0;
  for (const char *const *key = screen->opened ? in_a_stack : in_a_list; !screen->message && *key;
       key += 2) {
    column = canvas_put(LINES - 1, column, INK_BOLD, key[0]);
    column = canvas_put(LINES - 1, column + 1, INK_DIM, key[1]) +
             (COLS >= COLUMNS_FOR_WIDE_KEYS ? 3 : 1);
  }
}

static void draw_board(Screen *screen) {
  g_autofree char *headline = board_headline(screen->board);
  canvas_put_line(0, INK_BAR, headline);
  int row = 1, chart_height = MIN(LINES / LINES_FOR_EACH_OF_THE_CHART, HIGHEST_CHART);
  if (chart_height >= LOWEST_CHART) {
    chart_draw(screen->board, row, chart_height);
    row += chart_height + 1;
  }
  row = draw_findings(screen->board, row) + (LINES >= LINES_FOR_LONG_FINDINGS);
  screen->list_height = MAX(LINES - row - 2, 1);
  (screen->opened ? draw_calls : draw_rows)(screen, row);
}

void screen_draw(Screen *screen) {
  werase(stdscr);
  if (screen->board) draw_board(screen);
  draw_keys(screen);
  wrefresh(stdscr);
}
