#include "stream/stream.h"

#include "file/buffers.h"
#include "file/trace.h"
#include "os/memory.h"
#include "process/ending.h"

#include <string.h>

Stream *_Atomic all_streams;
Stream *definitions;

Field text_field(const char *text) {
  return text ? BYTES(text, strnlen(text, MAX_TEXT_BYTES)) : NUMBER(0);
}

static bool succeeded(Trouble trouble) {
  if (trouble.cause) image_stop(trouble);
  return !trouble.cause;
}

Stream *stream_create(void) {
  Stream *stream = memory_take(sizeof *stream);
  Trouble trouble = {.cause = stream ? 0 : STOP_NO_MEMORY};
  Buffer *buffer = stream ? buffers_add(&trouble) : NULL;
  if (!buffer) {
    image_stop(trouble);
    return NULL;
  }
  stream->buffer = buffer;
  stream->origin = (uintptr_t)buffer->data;
  stream->id = buffers_head->streams - 1;
  if (stream->id != STREAM_DEFINITIONS) walker_init(&stream->walker);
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

static bool has_room(const Stream *stream, size_t bytes) {
  return stream_cursor(stream) + bytes + PACKED_SLACK <= stream->buffer->data + BUFFER_DATA_BYTES;
}

/* The caller owns the stream and holds its lock. */
static Trouble empty_buffer(Stream *stream) {
  if (buffers_head->state == RECORDER_STOPPED) return (Trouble){.cause = buffers_head->stop_cause};
  Trouble trouble = write_out(stream, WRITE_ORDINARY);
  if (trouble.cause) return trouble;
  stream->buffer->base = stream->published;
  stream->origin = (uintptr_t)stream->buffer->data - stream->published;
  return trouble;
}

bool stream_reserve(Stream *stream, size_t bytes) {
  if (has_room(stream, bytes)) return true;
  /* A fork in a signal handler can return into a hook that still has the parent's stream. */
  if (!live.started || stream->inherited) return false;
  lock_take(&stream->lock);
  /* A chunk after the end record would take it back. */
  if (!stream->outlived_end && image_is_ending()) {
    lock_release(&stream->lock);
    image_await_end();
    lock_take(&stream->lock);
  }
  Trouble trouble = empty_buffer(stream);
  lock_release(&stream->lock);
  return succeeded(trouble);
}

bool stream_put(Stream *stream, RecordType type, const Field *fields, size_t count) {
  if (!stream_reserve(stream, record_bytes(type, fields, count) + EVENT_ROOM)) return false;
  stream_publish(stream, put_record(stream_cursor(stream), type, fields, count));
  return true;
}

bool definitions_put(RecordType type, const Field *fields, size_t count) {
  Trouble trouble = {0};
  lock_take(&definitions->lock);
  if (!has_room(definitions, record_bytes(type, fields, count)))
    trouble = empty_buffer(definitions);
  if (!trouble.cause)
    stream_publish(definitions, put_record(stream_cursor(definitions), type, fields, count));
  lock_release(&definitions->lock);
  return succeeded(trouble);
}
