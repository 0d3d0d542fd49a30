/* The terminal's cells, through ncurses. What lies outside the screen is not drawn. */
#ifndef HEAPLEDGER_WATCH_CANVAS_H
#define HEAPLEDGER_WATCH_CANVAS_H

#include <stdbool.h>

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

typedef enum {
  INK_PLAIN,
  INK_BOLD,
  INK_DIM,
  INK_BAR, /* Reversed. */
  INK_GOOD,
  INK_DOUBT,
  INK_BAD,
  INK_LIVE,
  INK_RESIDENT,
  INK_LIVE_ON_RESIDENT,
  INK_RESIDENT_ON_LIVE,
  INKS,
} Ink;

/* False if stdin and stdout are not a terminal that can place its cursor. */
bool canvas_open(void);
void canvas_close(void);

/* Whether SIGINT or SIGTERM has come. canvas_close() then ends the process by it. */
bool canvas_is_interrupted(void);

bool canvas_has_colours(void);

/* `text` is UTF-8. A character that the locale lacks becomes "?". Returns the column after it. */
int canvas_put(int row, int column, Ink ink, const char *text);

/* The same from column 0, and the ink fills the line. */
void canvas_put_line(int row, Ink ink, const char *text);

#endif
