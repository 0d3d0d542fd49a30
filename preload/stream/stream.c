#include "stream/stream.h"

#include "file/buffers.h"
#include "file/trace.h"
#include "state/memory.h"

#include <string.h>

Stream *_Atomic all_streams;
Stream *definitions;

Field text_field(const char *text) {
  return text ? BYTES(text, strnlen(text, MAX_TEXT_BYTES)) : NUMBER(0);
}

Stream *stream_create(size_t bytes, Trouble *trouble) {
  /* A buffer and this_process start at a page, and a CPU confuses a load with an earlier store that
   * has the same offset in another. */
  enum { OFFSET_IN_PAGE = 17 * CACHE_LINE_BYTES };
  char *memory = memory_take(OFFSET_IN_PAGE + bytes);
  *trouble = (Trouble){.cause = memory ? 0 : STOP_NO_MEMORY};
  Buffer *buffer = memory ? buffers_add(trouble) : NULL;
  if (!buffer) return NULL;
  Stream *stream = (Stream *)(memory + OFFSET_IN_PAGE);
  stream->buffer = buffer;
  stream->origin = (uintptr_t)buffer->data;
  stream->id = buffers_head->streams - 1;
  stream->next = all_streams;
  all_streams = stream;
  return stream;
}

/* Appends the stream up to `end`. The caller holds its lock. */
static Trouble write_up_to(Stream *stream, uint64_t end, Urgency urgency) {
  Chunk chunk = {.stream = stream->id,
                 .offset = stream->written,
                 .records = (const void *)(stream->origin + stream->written),
                 .bytes = end - stream->written};
  Trouble trouble = chunk.bytes ? trace_write_chunk(&chunk, urgency) : (Trouble){0};
  if (!trouble.cause) stream->written = end;
  return trouble;
}

static Trouble write_definitions(Urgency urgency) {
  lock_take(&definitions->lock);
  Trouble trouble = write_up_to(definitions, definitions->published, urgency);
  lock_release(&definitions->lock);
  return trouble;
}

/* The caller holds the stream's lock. */
static Trouble write_out(Stream *stream, Urgency urgency) {
  uint64_t key = stream->buffer->key;
  /* Pairs with the release in stream_publish(). */
  uint64_t end = atomic_load_explicit(&stream->buffer->published, memory_order_acquire);
  if (end == stream->written) return (Trouble){0};
  Trouble trouble = stream == definitions ? (Trouble){0} : write_definitions(urgency);
  if (!trouble.cause) trouble = write_up_to(stream, end, urgency);
  if (!trouble.cause) stream->written_key = key;
  return trouble;
}

Trouble stream_write_out(Stream *stream, Urgency urgency) {
  lock_take(&stream->lock);
  Trouble trouble = write_out(stream, urgency);
  lock_release(&stream->lock);
  return trouble;
}

Trouble stream_empty_buffer(Stream *stream) {
  if (buffers_head->state == RECORDER_STOPPED) return (Trouble){.cause = buffers_head->stop_cause};
  Trouble trouble = write_out(stream, WRITE_ORDINARY);
  if (trouble.cause) return trouble;
  stream->buffer->base = stream->published;
  /* Pairs with the fence after a reader's copy: whoever sees new bytes sees the new base. */
  atomic_thread_fence(memory_order_release);
  stream->origin = (uintptr_t)stream->buffer->data - stream->published;
  return trouble;
}
