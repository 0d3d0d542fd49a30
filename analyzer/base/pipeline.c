#include "base/pipeline.h"

#include "base/chore.h"

enum { BATCHES = 8, BATCHES_BEFORE_THREAD = 4 };

struct Pipeline {
  BatchFiller fill;
  size_t batch_bytes;
  void *source;
  unsigned taken; /* Since the start. */
  bool was_long;
  GThread *thread;             /* NULL while the caller fills them. */
  GAsyncQueue *empty, *filled; /* After the last filled one comes the pipeline itself. */
  void *current;
};

Pipeline *pipeline_new(BatchFiller fill, size_t batch_bytes) {
  Pipeline *pipeline = g_new(Pipeline, 1);
  *pipeline = (Pipeline){fill, batch_bytes, .empty = g_async_queue_new_full(g_free),
                         .filled = g_async_queue_new(), .current = g_malloc(batch_bytes)};
  return pipeline;
}

void pipeline_free(Pipeline *pipeline) {
  g_async_queue_unref(pipeline->empty);
  g_async_queue_unref(pipeline->filled);
  g_free(pipeline->current);
  g_free(pipeline);
}

void pipeline_start(Pipeline *pipeline, void *source) {
  pipeline->source = source;
  /* After a stretch that was worth a thread, the next one probably is. */
  pipeline->taken = pipeline->was_long ? BATCHES_BEFORE_THREAD - 1 : 0;
  pipeline->was_long = false;
}

/* Returns the batch that it had no use for. */
static void *fill_all(void *self) {
  Pipeline *pipeline = self;
  void *batch;
  while (pipeline->fill(pipeline->source, batch = g_async_queue_pop(pipeline->empty)))
    g_async_queue_push(pipeline->filled, batch);
  g_async_queue_push(pipeline->filled, pipeline);
  return batch;
}

static void start_thread(Pipeline *pipeline) {
  for (int i = g_async_queue_length(pipeline->empty) + 1; i < BATCHES; i++)
    g_async_queue_push(pipeline->empty, g_malloc(pipeline->batch_bytes));
  pipeline->thread = g_thread_try_new("pipeline", fill_all, pipeline, NULL);
}

bool pipeline_is_ahead(Pipeline *pipeline) {
  return g_async_queue_length(pipeline->filled) >= BATCHES / 2;
}

void *pipeline_next(Pipeline *pipeline) {
  pipeline->was_long = ++pipeline->taken > 2 * BATCHES_BEFORE_THREAD;
  if (pipeline->taken == BATCHES_BEFORE_THREAD && threads_help()) start_thread(pipeline);
  if (!pipeline->thread)
    return pipeline->fill(pipeline->source, pipeline->current) ? pipeline->current : NULL;

  g_async_queue_push(pipeline->empty, pipeline->current);
  pipeline->current = g_async_queue_pop(pipeline->filled);
  if (pipeline->current != pipeline) return pipeline->current;
  pipeline->current = g_thread_join(g_steal_pointer(&pipeline->thread));
  return NULL;
}
