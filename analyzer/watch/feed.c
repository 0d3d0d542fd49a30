#include "watch/feed.h"
#include "watch/board_maker.h"

struct Feed {
  Outlook *outlook;
  GThread *thread;
  GError *error;

  GMutex lock; /* Of all below. */
  GCond is_wanted;
  BoardQuery query;
  bool is_asked, is_stopped;
  uint32_t snapshot_pid;
  char *snapshot_trace;
  FeedNews news;
};

typedef struct {
  BoardQuery query;
  bool renews;
  uint32_t snapshot_pid;
  char *snapshot_trace;
} Task;

/* False once it is stopped. */
static bool await_task(Feed *feed, Task *task) {
  g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&feed->lock);
  int64_t due_us = outlook_next_look(feed->outlook) ?: INT64_MAX;
  while (!feed->is_stopped && !feed->is_asked && !feed->snapshot_trace &&
         g_cond_wait_until(&feed->is_wanted, &feed->lock, due_us))
    continue;
  *task = (Task){feed->query, !feed->is_asked && !feed->snapshot_trace, feed->snapshot_pid,
                 g_steal_pointer(&feed->snapshot_trace)};
  feed->is_asked = false;
  return !feed->is_stopped;
}

static void publish(Feed *feed, FeedNews news) {
  g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&feed->lock);
  g_clear_pointer(&feed->news.board, board_free);
  if (news.message) g_free(feed->news.message);
  feed->news = (FeedNews){news.board, news.message ?: feed->news.message, news.has_failed};
}

static bool do_task(Feed *feed, const Task *task) {
  FeedNews news = {0};
  if (task->snapshot_trace)
    news.message = outlook_take_snapshot(feed->outlook, task->snapshot_pid, task->snapshot_trace);
  news.has_failed = task->renews && !outlook_renew(feed->outlook, &feed->error);
  if (!news.has_failed) news.board = board_new(feed->outlook, task->query);
  publish(feed, news);
  return !news.has_failed;
}

static void *run(void *feed) {
  for (bool goes_on = true; goes_on;) {
    Task task;
    goes_on = await_task(feed, &task) && do_task(feed, &task);
    g_free(task.snapshot_trace);
  }
  return NULL;
}

Feed *feed_start(Outlook *outlook, BoardQuery query) {
  Feed *feed = g_new(Feed, 1);
  *feed = (Feed){.outlook = outlook, .query = query, .is_asked = true};
  g_mutex_init(&feed->lock);
  g_cond_init(&feed->is_wanted);
  feed->thread = g_thread_new("feed", run, feed);
  return feed;
}

static void wake_and_unlock(Feed *feed) {
  g_cond_signal(&feed->is_wanted);
  g_mutex_unlock(&feed->lock);
}

bool feed_stop(Feed *feed, GError **error) {
  g_mutex_lock(&feed->lock);
  feed->is_stopped = true;
  wake_and_unlock(feed);
  g_thread_join(feed->thread);
  bool is_well = !feed->error;
  if (feed->error) g_propagate_error(error, feed->error);
  g_clear_pointer(&feed->news.board, board_free);
  g_free(feed->news.message);
  g_free(feed->snapshot_trace);
  g_cond_clear(&feed->is_wanted);
  g_mutex_clear(&feed->lock);
  g_free(feed);
  return is_well;
}

void feed_ask(Feed *feed, BoardQuery query) {
  g_mutex_lock(&feed->lock);
  feed->query = query;
  feed->is_asked = true;
  wake_and_unlock(feed);
}

void feed_ask_snapshot(Feed *feed, const Board *board) {
  g_mutex_lock(&feed->lock);
  g_free(feed->snapshot_trace);
  feed->snapshot_trace = g_strdup(board->trace_path);
  feed->snapshot_pid = board->pid;
  wake_and_unlock(feed);
}

FeedNews feed_take(Feed *feed) {
  g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&feed->lock);
  return (FeedNews){g_steal_pointer(&feed->news.board), g_steal_pointer(&feed->news.message),
                    feed->news.has_failed};
}
