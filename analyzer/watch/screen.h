/* Lays a board out on the terminal. */
#ifndef HEAPLEDGER_WATCH_SCREEN_H
#define HEAPLEDGER_WATCH_SCREEN_H

#include "watch/board.h"

/* A place in a list that may be longer than the screen. */
typedef struct {
  int cursor, first_shown;
} Scroll;

typedef struct {
  Board *board; /* NULL until the first has come. */
  Scroll rows;
  BoardRow *opened; /* The site whose stack is shown in place of the rows, or NULL. */
  Scroll calls;
  char *message; /* Shown in place of the keys, or NULL. */
  int list_height;
} Screen;

/* It also keeps each cursor inside its list and in sight, and sets `list_height`. */
void screen_draw(Screen *screen);

#endif
