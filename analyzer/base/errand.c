#include "base/errand.h"

#include <stdbool.h>

struct Errand {
  void (*work)(void *subject);
  GThread *thread;
  GAsyncQueue *asked, *done; /* The errand itself asks its thread to end. */
  bool is_under_way;
};

static void *serve(void *self) {
  Errand *errand = self;
  for (void *subject; (subject = g_async_queue_pop(errand->asked)) != errand;) {
    errand->work(subject);
    g_async_queue_push(errand->done, subject);
  }
  return NULL;
}

Errand *errand_new(void (*work)(void *subject)) {
  Errand *errand = g_new(Errand, 1);
  *errand = (Errand){work, .asked = g_async_queue_new(), .done = g_async_queue_new()};
  if (threads_help()) errand->thread = g_thread_try_new("errand", serve, errand, NULL);
  return errand;
}

void errand_free(Errand *errand) {
  if (errand->thread) {
    g_async_queue_push(errand->asked, errand);
    g_thread_join(errand->thread);
  }
  g_async_queue_unref(errand->asked);
  g_async_queue_unref(errand->done);
  g_free(errand);
}

void errand_start(Errand *errand, void *subject) {
  errand->is_under_way = errand->thread;
  if (errand->thread)
    g_async_queue_push(errand->asked, subject);
  else
    errand->work(subject);
}

void errand_wait(Errand *errand) {
  if (errand->is_under_way) g_async_queue_pop(errand->done);
  errand->is_under_way = false;
}

static bool forgoes_threads;

bool threads_help(void) { return !forgoes_threads && g_get_num_processors() > 1; }

void threads_forgo(void) { forgoes_threads = true; }
