#include "read/pipeline.h"

#include "base/chore.h"

enum { BATCHES = 8, BATCHES_BEFORE_THREAD = 4 };

struct Pipeline {
  EventReader *reader;
  unsigned taken; /* Since the start. */
  bool was_long;
  GThread *thread; /* NULL while the caller decodes. */
  GAsyncQueue *empty, *filled;
  Batch *current;
};

Pipeline *pipeline_new(void) {
  Pipeline *pipeline = g_new(Pipeline, 1);
  *pipeline = (Pipeline){.empty = g_async_queue_new_full(g_free),
                         .filled = g_async_queue_new(),
                         .current = g_new(Batch, 1)};
  for (int i = 1; i < BATCHES; i++) g_async_queue_push(pipeline->empty, g_new(Batch, 1));
  return pipeline;
}

void pipeline_free(Pipeline *pipeline) {
  g_async_queue_unref(pipeline->empty);
  g_async_queue_unref(pipeline->filled);
  g_free(pipeline->current);
  g_free(pipeline);
}

void pipeline_start(Pipeline *pipeline, EventReader *reader) {
  pipeline->reader = reader;
  /* After a stretch that was worth a thread, the next one probably is. */
  pipeline->taken = pipeline->was_long ? BATCHES_BEFORE_THREAD - 1 : 0;
  pipeline->was_long = false;
}

/* A batch with no events is the last. */
static void *decode(void *data) {
  Pipeline *pipeline = data;
  for (bool more = true; more;) {
    Batch *batch = g_async_queue_pop(pipeline->empty);
    more = event_reader_next(pipeline->reader, batch);
    g_async_queue_push(pipeline->filled, batch);
  }
  return NULL;
}

const Batch *pipeline_next(Pipeline *pipeline) {
  pipeline->was_long = ++pipeline->taken > 2 * BATCHES_BEFORE_THREAD;
  if (pipeline->taken == BATCHES_BEFORE_THREAD && threads_help())
    pipeline->thread = g_thread_try_new("decode", decode, pipeline, NULL);
  if (!pipeline->thread)
    return event_reader_next(pipeline->reader, pipeline->current) ? pipeline->current : NULL;

  g_async_queue_push(pipeline->empty, pipeline->current);
  pipeline->current = g_async_queue_pop(pipeline->filled);
  if (pipeline->current->count) return pipeline->current;
  g_thread_join(g_steal_pointer(&pipeline->thread));
  return NULL;
}
