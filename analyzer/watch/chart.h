/* RSS and live bytes over a process's life, as two areas. */
#ifndef HEAPLEDGER_WATCH_CHART_H
#define HEAPLEDGER_WATCH_CHART_H

#include "watch/board.h"

/* Takes `height` lines from `top` on, and one more for its axis. */
void chart_draw(const Board *board, int top, int height);

#endif
