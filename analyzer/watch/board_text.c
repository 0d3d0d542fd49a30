/* The lines of a board, for the screen and for a pipe. */
#include "watch/board.h"

typedef struct {
  const char *live, *blocks, *recent, *grown, *rate, *name;
} Cells;

static char *join_cells(const Board *board, Cells cells) {
  if (board_is_wide(board))
    return g_strdup_printf("%10s %11s %11s %9s %11s  %s", cells.live, cells.blocks, cells.recent,
                           cells.grown, cells.rate, cells.name);
  return g_strdup_printf("%10s %11s %11s  %s", cells.live,
                         board->query.order == BY_BLOCKS ? cells.blocks : cells.recent, cells.rate,
                         cells.name);
}

char *board_headline(const Board *board) {
  g_autofree char *among =
      board->processes > 1
          ? g_strdup_printf("  One of %s.", format_plural(board->processes, "process").text)
          : NULL;
  return g_strdup_printf("%s.  RSS %s, live %s.%s%s", board->title,
                         format_bytes(board->resident_bytes).text, format_amount(board->live).text,
                         among ?: "", board->caveats);
}

char *board_heading(const Board *board) {
  static const char *const lists[] = {"Sites", "Categories", "Processes"};
  static const char *const orders[] = {"size", "growth", "blocks"};
  BoardQuery query = board->query;
  g_autofree char *recent = g_strconcat("in ", format_duration(board->recent_time).text, NULL);
  g_autofree char *title = g_strdup_printf(
      "%s%s, by %s", lists[query.list],
      query.list == LIST_SITES && query.category ? " of one category" : "", orders[query.order]);
  return join_cells(board, (Cells){"live", "blocks", query.list == LIST_PROCESSES ? "RSS" : recent,
                                   "grown", "rate", title});
}

static ShortText format_recent(const Board *board, int64_t bytes) {
  ShortText text = {""};
  const char *sign = board->query.list == LIST_PROCESSES ? "" : bytes < 0 ? "-" : "+";
  if (bytes)
    g_snprintf(text.text, sizeof text.text, "%s%s", sign, format_bytes((uint64_t)ABS(bytes)).text);
  return text;
}

char *board_row_text(const Board *board, const BoardRow *row) {
  RowFigures figures = row->figures;
  bool counts_blocks = figures.live.blocks || !figures.live.bytes;
  return join_cells(
      board,
      (Cells){format_bytes(figures.live.bytes).text,
              counts_blocks ? format_count(figures.live.blocks).text : "",
              format_recent(board, figures.recent_bytes).text,
              figures.grown_bytes ? format_bytes(figures.grown_bytes).text : "",
              figures.bytes_per_second > 0 ? format_growth_rate(figures.bytes_per_second).text : "",
              row->name});
}
