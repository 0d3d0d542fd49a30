#include "watch/keys.h"

#include "base/progress.h"
#include "base/text.h"
#include "watch/canvas.h"
#include "watch/feed.h"
#include "watch/screen.h"

#include <poll.h>
#include <unistd.h>

enum { LOOK_FOR_NEWS_MS = 40, KEY_ESCAPE = 27, KEY_DELETE = 127 };

typedef struct {
  Screen screen;
  Feed *feed;
  BoardQuery query;
} Session;

/* A screenful more than can be seen is asked for, so that scrolling does not wait. */
static BoardQuery fitted(BoardQuery query, int cursor) {
  query.rows = (size_t)(cursor / LINES + 2) * (size_t)LINES;
  query.columns = (size_t)COLS;
  return query;
}

static void say(Screen *screen, const char *message) {
  g_free(screen->message);
  screen->message = message ? text_safe(message) : NULL;
}

static void show_list(Session *session, ListKind list, uint64_t category) {
  g_clear_pointer(&session->screen.opened, board_row_release);
  session->screen.rows = (Scroll){0};
  session->query.list = list;
  session->query.category = category;
}

static void toggle_list(Session *session, ListKind list) {
  show_list(session, session->query.list == list ? LIST_SITES : list, 0);
}

static void sort_by(Session *session, ListOrder order) {
  session->query.order = order;
  show_list(session, session->query.list, session->query.category);
}

static void open_row(Session *session) {
  Screen *screen = &session->screen;
  const Board *board = screen->board;
  if (screen->opened || !board || screen->rows.cursor >= (int)board->rows->len) return;
  BoardRow *row = board->rows->pdata[screen->rows.cursor];
  if (board->query.list == LIST_SITES) {
    screen->opened = g_rc_box_acquire(row);
    screen->calls = (Scroll){0};
    return;
  }
  if (board->query.list == LIST_PROCESSES) session->query.image_id = row->key;
  show_list(session, LIST_SITES, board->query.list == LIST_CATEGORIES ? row->key : 0);
}

static void go_back(Session *session) {
  if (session->screen.opened)
    g_clear_pointer(&session->screen.opened, board_row_release);
  else if (session->query.category || session->query.list != LIST_SITES)
    show_list(session, session->query.category ? LIST_CATEGORIES : LIST_SITES, 0);
}

static void move_cursor(Screen *screen, int key) {
  int *cursor = &(screen->opened ? &screen->calls : &screen->rows)->cursor;
  if (key == KEY_UP || key == 'k') *cursor -= 1;
  if (key == KEY_DOWN || key == 'j') *cursor += 1;
  if (key == KEY_PPAGE) *cursor -= screen->list_height;
  if (key == KEY_NPAGE || key == ' ') *cursor += screen->list_height;
  if (key == KEY_HOME) *cursor = 0;
}

static void take_snapshot(Session *session) {
  if (!session->screen.board) return;
  say(&session->screen, "Taking a snapshot...");
  feed_ask_snapshot(session->feed, session->screen.board);
}

static void obey(Session *session, int key) {
  if (key != KEY_RESIZE) say(&session->screen, NULL);
  switch (key) {
  case 's': sort_by(session, BY_SIZE); break;
  case 'g': sort_by(session, BY_GROWTH); break;
  case 'b': sort_by(session, BY_BLOCKS); break;
  case 'c': toggle_list(session, LIST_CATEGORIES); break;
  case 'p': toggle_list(session, LIST_PROCESSES); break;
  case 'S': take_snapshot(session); break;
  case '\n':
  case KEY_ENTER:
  case KEY_RIGHT: open_row(session); break;
  case KEY_ESCAPE:
  case KEY_DELETE:
  case KEY_BACKSPACE:
  case KEY_LEFT: go_back(session); break;
  default: move_cursor(&session->screen, key);
  }
}

static bool same_query(BoardQuery a, BoardQuery b) {
  return a.list == b.list && a.order == b.order && a.image_id == b.image_id &&
         a.category == b.category && a.rows == b.rows && a.columns == b.columns;
}

static void take_key(Session *session, int key) {
  BoardQuery before = session->query;
  obey(session, key);
  screen_draw(&session->screen);
  session->query = fitted(session->query, session->screen.rows.cursor);
  if (!same_query(before, session->query)) feed_ask(session->feed, session->query);
}

/* False if there will be no more. */
static bool take_news(Session *session) {
  FeedNews news = feed_take(session->feed);
  g_autofree char *message = news.message;
  if (message) say(&session->screen, message);
  if (news.board) {
    g_clear_pointer(&session->screen.board, board_free);
    session->screen.board = news.board;
  }
  if (news.board || message) screen_draw(&session->screen);
  return !news.has_failed;
}

/* With SIGHUP ignored, nothing else would end this. */
static bool has_hung_up(void) {
  struct pollfd input = {.fd = STDIN_FILENO};
  return poll(&input, 1, 0) > 0;
}

bool watch_interactively(Outlook *outlook, GError **error) {
  progress_silence();
  Session session = {.query = fitted((BoardQuery){0}, 0)};
  session.feed = feed_start(outlook, session.query);
  wtimeout(stdscr, LOOK_FOR_NEWS_MS);
  screen_draw(&session.screen);
  for (int key; take_news(&session) && (key = wgetch(stdscr)) != 'q' && !has_hung_up() &&
                !canvas_is_interrupted();)
    if (key != ERR) take_key(&session, key);
  canvas_close();
  g_clear_pointer(&session.screen.opened, board_row_release);
  g_clear_pointer(&session.screen.board, board_free);
  g_free(session.screen.message);
  return feed_stop(session.feed, error);
}
