#include "events/events.h"

#include "common/settings/settings.h"
#include "events/resident.h"
#include "python/interpreter.h"
#include "stack/generated.h"

/* A busy thread reads the real time about every two hundred events. */
enum { CHECKPOINT_BYTES = 1024 };

bool stream_stamp(Stream *stream) {
  if (!stream_reserve(stream, CHECKPOINT_BYTES + EVENT_ROOM)) return false;
  uint64_t tick = clock_tick();
  uint64_t now = clock_ns(CLOCK_BOOTTIME);
  bool new_tick = tick != stream->tick;
  stream->tick = tick;

  if (new_tick)
    order_retry_baton(stream);
  else if (!order_holds_baton(stream))
    order_update(stream);
  if (now > stream->time_ns) {
    stream_publish(stream, put_time(stream_cursor(stream), now - stream->time_ns));
    stream->time_ns = now;
  }
  stream->checkpoint = stream->published + CHECKPOINT_BYTES - 2 * PACKED_SLACK;
  return true;
}

bool stream_catch_up(Stream *stream) {
  if (unlikely(has_generated_code)) generated_catch_up(clock_tick());
  return stream_stamp(stream) && resident_sample_if_due(stream);
}

Capture stream_capture_rest(ThreadStream *own, uint8_t *out) {
  const PythonLayout *layout = python.layout;
  if (layout) return python_stack_capture(own, layout, out);
  uint64_t hash = own->walker.innermost->hash;
  out = dictionary_define(&own->dictionary, &own->walker, &own->stream.codec, out, hash);
  return (Capture){out, dictionary_slot(&own->dictionary, hash)};
}

void stream_update_category(Stream *stream) {
  stream->category = this_thread.category;
  stream_publish(stream, put_record(stream_cursor(stream), RECORD_CATEGORY_SCOPE,
                                    FIELDS(NUMBER(stream->category))));
}

void stream_put_allocation(Stream *stream, const void *block, size_t size, Caller caller) {
  put_allocation_event(stream, block, size, caller);
}

static uint8_t *put_current_stack(Stream *stream, uint8_t *out, Caller caller) {
  uint32_t slot = stream_capture(stream, &out, caller);
  return slot == stream->codec.slot ? out : put_stack_select(&stream->codec, out, slot);
}

uint8_t *stream_put_free_stack(Stream *stream, uint8_t *out, Caller caller) {
  this_thread.captures_free = true;
  out = put_current_stack(stream, out, caller);
  this_thread.captures_free = false;
  *out = TAG_FREE_STACK;
  return out + 1;
}

void stream_put_with_stack(Stream *stream, Caller caller, RecordType type, const Field *fields,
                           size_t count) {
  if (!stream_prepare(stream)) return;
  if (this_thread.category != stream->category) stream_update_category(stream);
  stream_publish(stream, put_current_stack(stream, stream_cursor(stream), caller));
  stream_put(stream, type, fields, count);
}

void stream_put_release(Stream *stream, Caller caller, RecordType type, const Field *fields,
                        size_t count) {
  if (settings.free_stacks)
    stream_publish(stream, stream_put_free_stack(stream, stream_cursor(stream), caller));
  stream_put(stream, type, fields, count);
}
