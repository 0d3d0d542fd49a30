#include "base/chore.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { FEWEST_SHARED = 256, TAKEN_AT_ONCE = 32 };

struct Chore {
  void (*work)(void *subject);
  GThread *thread;
  GAsyncQueue *asked, *done; /* The chore itself asks its thread to end. */
  bool is_under_way;
};

static void *serve(void *self) {
  Chore *chore = self;
  for (void *subject; (subject = g_async_queue_pop(chore->asked)) != chore;) {
    chore->work(subject);
    g_async_queue_push(chore->done, subject);
  }
  return NULL;
}

Chore *chore_new(void (*work)(void *subject)) {
  Chore *chore = g_new(Chore, 1);
  *chore = (Chore){work, .asked = g_async_queue_new(), .done = g_async_queue_new()};
  if (threads_help()) chore->thread = g_thread_try_new("chore", serve, chore, NULL);
  return chore;
}

void chore_free(Chore *chore) {
  if (chore->thread) {
    g_async_queue_push(chore->asked, chore);
    g_thread_join(chore->thread);
  }
  g_async_queue_unref(chore->asked);
  g_async_queue_unref(chore->done);
  g_free(chore);
}

void chore_start(Chore *chore, void *subject) {
  chore->is_under_way = chore->thread;
  if (chore->thread)
    g_async_queue_push(chore->asked, subject);
  else
    chore->work(subject);
}

void chore_wait(Chore *chore) {
  if (chore->is_under_way) g_async_queue_pop(chore->done);
  chore->is_under_way = false;
}

typedef struct {
  size_t count;
  void (*work)(void *subject, size_t number);
  void *subject;
  atomic_size_t taken;
} Shared;

static void take_turns(void *self) {
  Shared *shared = self;
  for (size_t first; (first = atomic_fetch_add(&shared->taken, TAKEN_AT_ONCE)) < shared->count;)
    for (size_t number = first; number < MIN(first + TAKEN_AT_ONCE, shared->count); number++)
      shared->work(shared->subject, number);
}

void chore_share(size_t count, void (*work)(void *subject, size_t number), void *subject) {
  Shared shared = {count, work, subject, 0};
  Chore *chore = count >= FEWEST_SHARED ? chore_new(take_turns) : NULL;
  if (chore) chore_start(chore, &shared);
  take_turns(&shared);
  if (chore) chore_free(chore);
}

static bool forgoes_threads;

bool threads_help(void) { return !forgoes_threads && g_get_num_processors() > 1; }

void threads_forgo(void) { forgoes_threads = true; }
