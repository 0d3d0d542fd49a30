/* Fills in the rows that a board's query asks for. */
#ifndef HEAPLEDGER_WATCH_BOARD_ROWS_H
#define HEAPLEDGER_WATCH_BOARD_ROWS_H

#include "watch/board.h"

void board_list_processes(Board *board, const Outlook *outlook);

/* The sites or the categories of a process, which the board must already describe. */
void board_list_stocks(Board *board, const Outlook *outlook, const Process *process);

#endif
