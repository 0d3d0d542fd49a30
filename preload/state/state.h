/* The state that every hook looks at first. */
#ifndef HEAPLEDGER_STATE_STATE_H
#define HEAPLEDGER_STATE_STATE_H

#include "arch.h"
#include "common/os/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct Stream Stream;

/* The kernel zeroes this page in a forked child, also one that skipped the atfork handlers. */
typedef struct {
  _Alignas(PAGE_BYTES) _Atomic bool recording;
  _Atomic bool started;     /* This image has tried to start recording. */
  _Atomic uint32_t unloads; /* How many modules that were seen in stacks have been unloaded. */
  _Alignas(CACHE_LINE_BYTES) _Atomic uintptr_t baton; /* See stream/order.h. */
  _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t order_counter;
} ProcessState;
extern HIDDEN ProcessState this_process;

typedef struct {
  Stream *ready;          /* `stream`, or NULL to send the thread's hooks down the slow path. */
  uint64_t sample_credit; /* Bytes that it may allocate before its next sample; else 0. */
  uint32_t category;      /* Of its innermost category scope, or 0. */
  uint32_t internal;      /* Above 0 while the recorder calls a library that may allocate. */
  Stream *stream;
  uint64_t random;
} ThreadState;
extern HIDDEN THREAD_LOCAL ThreadState this_thread;

/* An address range. */
typedef struct {
  uintptr_t start, bytes;
} Span;

ALWAYS_INLINE bool span_has(Span span, uintptr_t address) {
  return address - span.start < span.bytes;
}

#endif
