/* Writing events. Every function takes a stream that the caller has entered.
 * An event is dropped only when recording has stopped. */
#ifndef HEAPLEDGER_EVENTS_EVENTS_H
#define HEAPLEDGER_EVENTS_EVENTS_H

#include "common/os/clock.h"
#include "common/python/layout.h"
#include "stack/dictionary.h"
#include "stack/repeats.h"
#include "stream/order.h"
#include "stream/put.h"

/* Every stream but the definitions is the start of one of these. */
typedef struct {
  Stream stream;
  struct PythonStack *python; /* NULL until one of its threads has run Python code. */
  Dictionary dictionary;
  Walker walker;
  Repeats repeats;
} ThreadStream;

/* A block's address as the trace has it. An allocator may tag the pointers that it hands out. */
ALWAYS_INLINE uintptr_t address_of(const void *block) { return arch_untagged((uintptr_t)block); }

/* Brings the stream's key and time up to the present, and makes EVENT_ROOM. */
bool stream_stamp(Stream *stream);
/* The same, and samples resident memory if that is due. */
bool stream_catch_up(Stream *stream);

/* The same, but the time may stay up to a tick behind. */
ALWAYS_INLINE bool stream_prepare(Stream *stream) {
  if (unlikely(clock_tick() != stream->tick || stream->published >= stream->checkpoint))
    return stream_catch_up(stream);
  if (!order_holds_baton(stream)) order_update(stream);
  return true;
}

/* Where a stream goes on after the definition of a stack, if it took one, and that stack's slot. */
typedef struct {
  uint8_t *out;
  uint32_t slot;
} Capture;

/* For a walk whose hash the dictionary lacks. With a Python interpreter it lacks them all, so other
 * programs need not even ask whether there is one. */
Capture stream_capture_rest(ThreadStream *own, uint8_t *out);

/* The same with an interpreter: it adds the Python frames. */
Capture python_stack_capture(ThreadStream *own, const PythonLayout *layout, uint8_t *out);

/* Unwinds from `caller`, defines the stack at `*out` if it is new, and returns its slot. */
ALWAYS_INLINE uint32_t stream_capture(Stream *stream, uint8_t **out, Caller caller) {
  ThreadStream *own = (ThreadStream *)stream;
  RepeatSite *site = repeats_site(&own->repeats, caller);
  const CopiedStack *copy = repeats_find(site, caller);
  if (copy && likely(own->dictionary.hashes[copy->number] == copy->hash)) {
    if (VERIFY_STACKS) repeats_verify(copy, &own->walker, caller);
    return copy->number;
  }
  walker_walk(&own->walker, caller);
  uint64_t hash = own->walker.innermost->hash;
  if (likely(dictionary_has(&own->dictionary, hash))) {
    uint32_t slot = dictionary_slot(&own->dictionary, hash);
    repeats_note(&own->repeats, site, &own->walker, caller, slot);
    return slot;
  }
  Capture capture = stream_capture_rest(own, *out);
  *out = capture.out;
  return capture.slot;
}

void stream_update_category(Stream *stream);
uint8_t *stream_put_free_stack(Stream *stream, uint8_t *out, Caller caller);

/* These follow a successful stream_prepare(). */

ALWAYS_INLINE void put_allocation_event(Stream *stream, const void *block, size_t size,
                                        Caller caller) {
  if (unlikely(this_thread.category != stream->category)) stream_update_category(stream);
  uint8_t *out = stream_cursor(stream);
  uint32_t slot = stream_capture(stream, &out, caller);
  stream_publish(stream, put_allocate(&stream->codec, out, address_of(block), size, slot));
}

/* The same, for those that are not common enough to have a copy of their own. */
void stream_put_allocation(Stream *stream, const void *block, size_t size, Caller caller);

/* `caller` is NULL unless frees have stacks. */
ALWAYS_INLINE void put_free_event(Stream *stream, const void *block, const Caller *caller) {
  uint8_t *out = stream_cursor(stream);
  if (unlikely(caller)) out = stream_put_free_stack(stream, out, *caller);
  stream_publish(stream, put_free(&stream->codec, out, address_of(block)));
}

/* Publishes a general record that has the stack of `caller` and the thread's category. */
void stream_put_with_stack(Stream *stream, Caller caller, RecordType type, const Field *fields,
                           size_t count);
/* Publishes a general record that frees something, with a stack if frees have them. It follows a
 * successful stream_prepare(), which must come before the memory can be used again. */
void stream_put_release(Stream *stream, Caller caller, RecordType type, const Field *fields,
                        size_t count);

#endif
