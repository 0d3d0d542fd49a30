#include "watch/chart.h"

#include "watch/canvas.h"

#include <math.h>
#include <string.h>
#include <wchar.h>

enum { AXIS_COLUMNS = 11, EIGHTHS = 8 };

static const char *const BLOCKS[EIGHTHS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

static bool has_blocks(void) { return canvas_has_colours() && wcwidth(L'█') == 1; }

/* The highest value in each column's time, so that no spike is hidden. The caller frees them. */
static double *highs_of(const Board *board, const GArray *readings, int columns) {
  double *highs = g_new(double, columns), value = 0;
  double column_time = (double)(board->end_time - board->start_time) / columns;
  guint next = 0;
  for (int column = 0; column < columns; column++) {
    uint64_t end = column + 1 < columns ? board->start_time + (uint64_t)(column_time * (column + 1))
                                        : UINT64_MAX;
    for (highs[column] = value;
         next < readings->len && g_array_index(readings, Reading, next).time < end; next++) {
      value = g_array_index(readings, Reading, next).value;
      highs[column] = MAX(highs[column], value);
    }
  }
  return highs;
}

/* Both are in eighths of the cell. The smaller area is in front. */
static void draw_cell(int row, int column, int live, int resident, bool live_is_in_front) {
  int front = live_is_in_front ? live : resident, back = live_is_in_front ? resident : live;
  bool shows_live = front ? live_is_in_front : !live_is_in_front;
  Ink ink = shows_live ? INK_LIVE : INK_RESIDENT;
  if (!has_blocks()) {
    if (back) canvas_put(row, column, ink, shows_live ? "#" : ":");
    return;
  }
  if (front && back == EIGHTHS) ink = shows_live ? INK_LIVE_ON_RESIDENT : INK_RESIDENT_ON_LIVE;
  canvas_put(row, column, ink, BLOCKS[front ?: back]);
}

static int eighths_in(double value, double top_value, int height, int level) {
  int eighths = (int)ceil(value / top_value * height * EIGHTHS) - level * EIGHTHS;
  return CLAMP(eighths, 0, EIGHTHS);
}

static void put_label(int row, uint64_t bytes) {
  ShortText label = format_bytes(bytes);
  canvas_put(row, AXIS_COLUMNS - 1 - (int)strlen(label.text), INK_DIM, label.text);
}

static void draw_axis(const Board *board, int row) {
  int column = canvas_put(row, AXIS_COLUMNS, INK_DIM, "0 s    ");
  column = canvas_put(row, column, INK_RESIDENT, has_blocks() ? "■" : ":");
  column = canvas_put(row, column, INK_PLAIN, " RSS   ");
  column = canvas_put(row, column, INK_LIVE, has_blocks() ? "■" : "#");
  column = canvas_put(row, column, INK_PLAIN, " live ");
  ShortText end = format_duration(board->end_time - board->start_time);
  canvas_put(row, MAX(column, COLS - (int)strlen(end.text)), INK_DIM, end.text);
}

void chart_draw(const Board *board, int top, int height) {
  int columns = COLS - AXIS_COLUMNS;
  if (columns < 1) return;
  g_autofree double *live = highs_of(board, board->live_readings, columns);
  g_autofree double *resident = highs_of(board, board->resident_readings, columns);
  double top_value = 1;
  for (int column = 0; column < columns; column++)
    top_value = MAX(top_value, MAX(live[column], resident[column]));
  for (int level = 0; level < height; level++)
    for (int column = 0; column < columns; column++)
      draw_cell(top + height - 1 - level, AXIS_COLUMNS + column,
                eighths_in(live[column], top_value, height, level),
                eighths_in(resident[column], top_value, height, level),
                live[column] <= resident[column]);
  put_label(top, (uint64_t)top_value);
  put_label(top + height - 1, 0);
  draw_axis(board, top + height);
}
