/* All that `watch` shows at one time. It points into no analysis, so another thread can draw it.
 * Its text is safe for a terminal. */
#ifndef HEAPLEDGER_WATCH_BOARD_H
#define HEAPLEDGER_WATCH_BOARD_H

#include "watch/outlook.h"

typedef enum { LIST_SITES, LIST_CATEGORIES, LIST_PROCESSES } ListKind;
typedef enum { BY_SIZE, BY_GROWTH, BY_BLOCKS } ListOrder;

typedef struct {
  ListKind list;
  ListOrder order;
  uint64_t image_id;    /* The process, or 0 for the largest that runs. */
  uint64_t category;    /* Only the sites of the row with this key, unless it is 0. */
  size_t rows, columns; /* How many rows are wanted, and how wide they may be. */
} BoardQuery;

typedef struct {
  Amount live;
  int64_t recent_bytes; /* The change over Board.recent_time. For a process, its RSS. */
  uint64_t grown_bytes; /* As `growth` finds them. */
  double bytes_per_second;
} RowFigures;

typedef struct {
  char *name, *place;
  bool is_runtime;
} BoardCall;

typedef struct {
  char *name;
  RowFigures figures;
  uint64_t key;  /* Names a category or a process in a later query. */
  GArray *calls; /* BoardCall, innermost first, of a site. */
} BoardRow;

typedef struct {
  Status status;
  char *text;
} BoardFinding;

typedef struct {
  BoardQuery query;

  /* Of the chosen process. */
  uint32_t pid;
  char *trace_path;
  char *title; /* "server (pid 7) is still running after 2.00 h" */
  uint64_t resident_bytes;
  Amount live;
  uint64_t start_time, end_time;
  GArray *resident_readings, *live_readings; /* Reading */
  uint64_t recent_time;                      /* How long a time `recent_bytes` covers. */

  guint processes;
  char *caveats;                   /* " Estimated from samples.", or "". */
  BoardFinding findings[FINDINGS]; /* Of all processes, as `summary` has them. */
  char *warning;                   /* The first, or NULL. */
  GPtrArray *rows;                 /* BoardRow *, from g_rc_box_new(). */
} Board;

void board_free(Board *board);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Board, board_free)

enum { WIDE_BOARD_COLUMNS = 110, WIDE_FIGURE_COLUMNS = 58, NARROW_FIGURE_COLUMNS = 36 };

/* A narrow board has fewer figures in a row. */
static inline bool board_is_wide(const Board *board) {
  return board->query.columns >= WIDE_BOARD_COLUMNS;
}

static inline size_t board_name_columns(const Board *board) {
  size_t figures = board_is_wide(board) ? WIDE_FIGURE_COLUMNS : NARROW_FIGURE_COLUMNS;
  return MAX(board->query.columns, figures + NARROW_FIGURE_COLUMNS) - figures;
}

/* Drops a reference. */
void board_row_release(void *row);

/* ---- As text (board_text.c). The caller frees each result. ---------------------------------- */

char *board_headline(const Board *board);
char *board_heading(const Board *board);
char *board_row_text(const Board *board, const BoardRow *row);

#endif
