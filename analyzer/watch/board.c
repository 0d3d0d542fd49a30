#include "watch/board.h"

void board_free(Board *board) {
  for (size_t i = 0; i < FINDINGS; i++) g_free(board->findings[i].text);
  g_free(board->trace_path);
  g_free(board->title);
  g_free(board->caveats);
  g_free(board->warning);
  g_array_unref(board->resident_readings);
  g_array_unref(board->live_readings);
  g_ptr_array_unref(board->rows);
  g_free(board);
}

static void clear_row(void *data) {
  BoardRow *row = data;
  g_free(row->name);
  g_clear_pointer(&row->calls, g_array_unref);
}

void board_row_release(void *row) { g_rc_box_release_full(row, clear_row); }
