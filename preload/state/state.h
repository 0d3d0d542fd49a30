/* The state that every hook looks at first. */
#ifndef HEAPLEDGER_STATE_STATE_H
#define HEAPLEDGER_STATE_STATE_H

#include "common/arch/pages.h"
#include "common/os/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct Stream Stream;

/* The kernel zeroes this page in a forked child, also one that skipped the atfork handlers. */
typedef struct {
  _Alignas(LARGEST_PAGE_BYTES) _Atomic uint32_t recording; /* The era (state/image.h), or else 0. */
  _Atomic bool started;     /* This image has tried to start recording. */
  _Atomic uint32_t unloads; /* How often code that was seen in stacks has gone away. */
  _Alignas(CACHE_LINE_BYTES) _Atomic uintptr_t baton; /* See stream/order.h. */
  _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t order_counter;
} ProcessState;
extern HIDDEN ProcessState this_process;

enum { MAX_NESTED_CATEGORIES = 64 };

typedef struct {
  uint32_t outer;   /* The category to go back to. */
  uint32_t repeats; /* Further pushes that changed nothing, as by a recursive function. */
} OpenCategory;

/* A signal handler may push and pop at any point: an entry is claimed before it is written, and is
 * read before it is given up. */
typedef struct {
  volatile uint32_t depth;
  volatile OpenCategory open[MAX_NESTED_CATEGORIES];
} CategoryNesting;

/* What shield_end() restores. */
typedef struct {
  uint64_t mask;
  int depth, saved_errno;
} Shield;

/* glibc rounds the static TLS of a program's libraries up to a multiple of this, and plugins get
 * what is left over. Ours is such a multiple with no alignment to speak of, so it leaves them
 * exactly as much. */
enum { TLS_UNIT_BYTES = 64, THREAD_STATE_BYTES = 10 * TLS_UNIT_BYTES };

/* All of the recorder's thread-local data. */
typedef union {
  struct {
    Stream *ready;          /* `stream`, or NULL to send the thread's hooks down the slow path. */
    uint64_t sample_credit; /* Bytes that it may allocate before its next sample; else 0. */
    uint32_t category;      /* Of its innermost category scope, or 0. */
    uint32_t internal;      /* Above 0 while the recorder calls a library that may allocate. */
    uint32_t stream_era;    /* That of `ready` and `stream`. In any other they lead nowhere. */
    uint32_t sampling_era;  /* That of `sample_credit`. */
    Stream *stream;
    uint64_t random;
    uint64_t saved_credit;  /* `sample_credit`, while `internal` is above 0. */
    uintptr_t fresh_object; /* The last from CPython's allocator, inverted so as not to hold it. */
    uintptr_t *fresh_pages; /* See python/guard.h. */
    Shield shield;
    bool exits_after_fork;
    bool in_allocator;  /* It is inside an entry point that was diverted. */
    bool has_gil;       /* It is inside CPython's allocator, which only the GIL's holder calls. */
    bool maps_arena;    /* What it maps now is an arena of pymalloc's. */
    bool captures_free; /* The stack that it is taking is that of a free. */
    uint8_t nested_regulars; /* See python/free_lists.h. */
    CategoryNesting nesting;
  };
  char padding[THREAD_STATE_BYTES];
} ThreadState;
_Static_assert(sizeof(ThreadState) == THREAD_STATE_BYTES, "give it one more unit");
extern HIDDEN THREAD_LOCAL ThreadState this_thread;

/* An AddressRange as system calls take it, and as it is quickest to test. */
typedef struct {
  uintptr_t start, bytes;
} Span;

ALWAYS_INLINE bool span_has(Span span, uintptr_t address) {
  return address - span.start < span.bytes;
}

#endif
