/* A stream: one thread's records, on their way from its buffer to the trace.
 *
 * Only its owner writes to it, with no lock. A record is safe from the moment it is published,
 * even against SIGKILL. When the buffer is full the owner compresses and appends it; if that fails,
 * recording stops for the whole process, so events are never missing from the middle. */
#ifndef HEAPLEDGER_STREAM_STREAM_H
#define HEAPLEDGER_STREAM_STREAM_H

#include "common/format/container.h"
#include "common/format/packed.h"
#include "file/space.h"
#include "state/lock.h"
#include "state/state.h"

enum {
  MAX_TEXT_BYTES = 4096, /* A longer string field is cut. */
  /* What one event may need: a stack of all new frames, and a few small records around it. */
  EVENT_ROOM = 4 * (MAX_STACK_FRAMES + 1) + 8 * PACKED_SLACK,
};

/* A call of the allocator that is under way while the stream is busy. See events/callout.h. */
typedef struct {
  const volatile uintptr_t *mark; /* In the frame that makes the call; or NULL. */
  const void *forgotten;          /* A sampled block that it resizes; or NULL. */
} Callout;

/* Invariants: buffer->base <= written <= published, and published - buffer->base fits the buffer.
 * While published < checkpoint, there is EVENT_ROOM after it. */
struct Stream {
  Buffer *buffer;
  uintptr_t origin;    /* The address that offset 0 would have. */
  uint64_t published;  /* As in the buffer. This copy stands still in a forked child. */
  uint64_t checkpoint; /* The offset from which the next event takes the slow path. */
  uint64_t tick;       /* clock_tick() when `time_ns` was read. */
  uint64_t key;
  uint32_t category;
  bool busy;         /* As in the buffer. */
  bool outlived_end; /* Its thread has written RECORD_END, so later events must be written out. */
  Codec codec;

  uint32_t id;
  uint64_t time_ns;
  _Atomic bool thread_exiting;
  bool inherited; /* From the parent of a forked child, which must not write it out. */
  Stream *next;   /* In the list of all streams. */
  Stream *nested; /* For signal handlers that interrupt a hook of this stream's thread. */
  Callout callout;
  Lock lock; /* Guards the two below, and moves of buffer->base. */
  uint64_t written, written_key;
};

/* All streams, newest first. It only ever grows, and may be walked with no lock. */
extern HIDDEN Stream *_Atomic all_streams;
extern HIDDEN Stream *definitions;

ALWAYS_INLINE uint8_t *stream_cursor(const Stream *stream) {
  return (uint8_t *)(stream->origin + stream->published);
}

/* Makes the records up to `end` part of the stream. */
ALWAYS_INLINE void stream_publish(Stream *stream, const uint8_t *end) {
  uint64_t published = (uintptr_t)end - stream->origin;
  /* Pairs with the acquire in write_out(), and with readers of the buffers file. */
  atomic_store_explicit(&stream->buffer->published, published, memory_order_release);
  stream->published = published;
}

/* Adds a stream to the list, at the start of `bytes` of zeroed memory; or returns NULL with the
 * reason in `trouble`. One caller at a time. */
Stream *stream_create(size_t bytes, Trouble *trouble);

/* Writes the buffer out and starts it over. The caller owns the stream and holds its lock. */
Trouble stream_empty_buffer(Stream *stream);

/* Appends what the stream has published to the trace. Any thread may call it. */
Trouble stream_write_out(Stream *stream, Urgency urgency);

/* A string field, cut to MAX_TEXT_BYTES. `text` may be NULL. */
Field text_field(const char *text);

#endif
