/* Makes a board from the latest look. */
#ifndef HEAPLEDGER_WATCH_BOARD_MAKER_H
#define HEAPLEDGER_WATCH_BOARD_MAKER_H

#include "watch/board.h"

Board *board_new(const Outlook *outlook, BoardQuery query);

#endif
