#include "stream/put.h"

#include "stream/closing.h"

static bool succeeded(Trouble trouble) {
  if (trouble.cause) image_stop(trouble);
  return !trouble.cause;
}

static bool has_room(const Stream *stream, size_t bytes) {
  return stream_cursor(stream) + bytes + PACKED_SLACK <= stream->buffer->data + BUFFER_DATA_BYTES;
}

bool stream_reserve(Stream *stream, size_t bytes) {
  if (has_room(stream, bytes)) return true;
  /* A fork in a signal handler can return into a hook that still has the parent's stream. */
  if (!this_process.started || stream->inherited) return false;
  lock_take(&stream->lock);
  /* A chunk after the end record would take it back. */
  if (!stream->outlived_end && image_is_ending()) {
    lock_release(&stream->lock);
    image_await_end();
    lock_take(&stream->lock);
  }
  Trouble trouble = stream_empty_buffer(stream);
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
    trouble = stream_empty_buffer(definitions);
  if (!trouble.cause)
    stream_publish(definitions, put_record(stream_cursor(definitions), type, fields, count));
  lock_release(&definitions->lock);
  return succeeded(trouble);
}

void record_gap(GapKind kind, const char *detail) {
  if (this_process.recording) definitions_put(RECORD_GAP, FIELDS(NUMBER(kind), text_field(detail)));
}
