/* Which thread writes to which stream. A hook brackets its work with stream_enter() and
 * stream_leave(). A dead thread's stream goes to the next new one, buffer and all, so memory
 * follows the threads that are alive and a thread can allocate up to its last instruction. */
#ifndef HEAPLEDGER_EVENTS_OWNERS_H
#define HEAPLEDGER_EVENTS_OWNERS_H

#include "state/image.h"
#include "stream/closing.h"
#include "stream/stream.h"

#include <pthread.h>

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

/* A stream of the thread's, marked busy; or NULL if nothing is being recorded. A hook that
 * interrupts another gets a stream of its own. */
Stream *stream_enter(void);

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
bool any_thread_is_in_hook(void);

/* Enters a stream, publishes one general record with the exact time, and leaves. */
void record_fact(RecordType type, const Field *fields, size_t count);

enum { THREAD_NAME_BYTES = 16 };

/* The kernel's number for a thread. */
int thread_tid(pthread_t thread);

/* Whether this image or one that it was forked from has recorded an allocation. */
bool image_has_heap(void);

/* Calls the C library, once for each program. */
void owners_install(void);
/* In a forked child: lets go of the parent's streams. `in_use`: a hook was interrupted. */
void owners_after_fork(bool in_use);

#endif
