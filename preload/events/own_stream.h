/* The stream that the calling thread already has. events/owners.h gives it one. */
#ifndef HEAPLEDGER_EVENTS_OWN_STREAM_H
#define HEAPLEDGER_EVENTS_OWN_STREAM_H

#include "state/image.h"
#include "stream/closing.h"
#include "stream/stream.h"

ALWAYS_INLINE void stream_set_busy(Stream *stream, bool busy) {
  atomic_signal_fence(memory_order_seq_cst);
  stream->busy = busy;
  atomic_store_explicit(&stream->buffer->busy, busy, memory_order_release);
  atomic_signal_fence(memory_order_seq_cst);
}

/* The thread's stream, marked busy; or NULL if stream_enter() must decide. */
ALWAYS_INLINE Stream *stream_enter_quickly(void) {
  Stream *stream = this_thread.ready;
  uint32_t era = atomic_load_explicit(&this_process.recording, memory_order_relaxed);
  if (unlikely(!stream || era != this_thread.stream_era || stream->busy)) return NULL;
  stream_set_busy(stream, true);
  return stream;
}

ALWAYS_INLINE void stream_leave(Stream *stream) {
  if (unlikely(stream->outlived_end)) image_end_again();
  stream_set_busy(stream, false);
}

/* The first of the calling thread's streams, or NULL. */
static inline Stream *own_stream(void) {
  return this_thread.stream_era == this_image.era ? this_thread.stream : NULL;
}

/* Whether the calling thread is inside a hook already. */
static inline bool thread_is_in_hook(void) {
  return this_process.recording && own_stream() && own_stream()->busy;
}

#endif
