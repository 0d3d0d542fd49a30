#include "watch/canvas.h"

#include "view/view.h"

#include <locale.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>
#include <wchar.h>

enum { DEFAULT_COLOUR = -1, ESCAPE_DELAY_MS = 50 };

static const struct {
  attr_t attributes;
  short front, back;
} inks[INKS] = {
    [INK_PLAIN] = {A_NORMAL, DEFAULT_COLOUR, DEFAULT_COLOUR},
    [INK_BOLD] = {A_BOLD, DEFAULT_COLOUR, DEFAULT_COLOUR},
    [INK_DIM] = {A_DIM, DEFAULT_COLOUR, DEFAULT_COLOUR},
    [INK_BAR] = {A_REVERSE, DEFAULT_COLOUR, DEFAULT_COLOUR},
    [INK_GOOD] = {A_NORMAL, COLOR_GREEN, DEFAULT_COLOUR},
    [INK_DOUBT] = {A_NORMAL, COLOR_YELLOW, DEFAULT_COLOUR},
    [INK_BAD] = {A_BOLD, COLOR_RED, DEFAULT_COLOUR},
    [INK_LIVE] = {A_NORMAL, COLOR_CYAN, DEFAULT_COLOUR},
    [INK_RESIDENT] = {A_NORMAL, COLOR_BLUE, DEFAULT_COLOUR},
    [INK_LIVE_ON_RESIDENT] = {A_NORMAL, COLOR_CYAN, COLOR_BLUE},
    [INK_RESIDENT_ON_LIVE] = {A_NORMAL, COLOR_BLUE, COLOR_CYAN},
};

static SCREEN *screen;
static bool has_colours;

static atomic_int fatal_signal;

static void note_signal(int number) { fatal_signal = number; }

/* Or ncurses would take them, and exit with status 1. */
static void replace_handlers(sighandler_t old, sighandler_t new) {
  static const int FATAL[] = {SIGINT, SIGTERM};
  for (size_t i = 0; i < G_N_ELEMENTS(FATAL); i++) {
    struct sigaction present;
    if (sigaction(FATAL[i], NULL, &present) == 0 && present.sa_handler == old)
      (void)signal(FATAL[i], new);
  }
}

static void release_signals(void) {
  replace_handlers(note_signal, SIG_DFL);
  if (fatal_signal) (void)raise(fatal_signal);
}

static void start_colours(void) {
  has_colours =
      *style(STYLE_BAD) && has_colors() && start_color() == OK && use_default_colors() == OK;
  for (Ink ink = INK_BOLD; has_colours && ink < INKS; ink++)
    init_pair((short)ink, inks[ink].front, inks[ink].back);
}

bool canvas_open(void) {
  if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) return false;
  (void)setlocale(LC_CTYPE, ""); /* If it is not installed, ASCII will do. */
  replace_handlers(SIG_DFL, note_signal);
  screen = newterm(NULL, stdout, stdin);
  if (!screen || !tigetstr("cup")) {
    canvas_close();
    return false;
  }
  cbreak();
  noecho();
  curs_set(0);
  keypad(stdscr, true);
  set_escdelay(ESCAPE_DELAY_MS);
  start_colours();
  return true;
}

void canvas_close(void) {
  if (screen) endwin();
  g_clear_pointer(&screen, delscreen);
  release_signals();
}

bool canvas_is_interrupted(void) { return fatal_signal; }

bool canvas_has_colours(void) { return has_colours; }

int canvas_put(int row, int column, Ink ink, const char *text) {
  if (wmove(stdscr, row, column) == ERR) return column;
  wattr_set(stdscr, inks[ink].attributes, (short)(has_colours ? ink : INK_PLAIN), NULL);
  for (; *text; text = g_utf8_next_char(text)) {
    wchar_t letter = (wchar_t)g_utf8_get_char(text);
    if (wcwidth(letter) < 0) letter = L'?';
    if (column + wcwidth(letter) > COLS) break;
    waddnwstr(stdscr, &letter, 1);
    column += wcwidth(letter);
  }
  return column;
}

void canvas_put_line(int row, Ink ink, const char *text) {
  g_autofree char *blanks = g_strnfill((gsize)COLS, ' ');
  canvas_put(row, canvas_put(row, 0, ink, text), ink, blanks);
}
