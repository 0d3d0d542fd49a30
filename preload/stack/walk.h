/* Unwinds the calling thread's stack, reusing what it can of the one before.
 *
 * The walker keeps every word of stack memory that the last walk depended on: return addresses,
 * and saved frame pointers that an outer frame's rule used. When a new walk meets a frame that it
 * had before, it compares those words instead of stepping, in the order in which stepping would
 * read them. If all are the same then so is the rest of the stack. */
#ifndef HEAPLEDGER_STACK_WALK_H
#define HEAPLEDGER_STACK_WALK_H

#include "stack/walker.h"

void walker_init(Walker *walker);

ALWAYS_INLINE bool walker_is_current(const Walker *walker) {
  return walker->unloads == atomic_load_explicit(&this_process.unloads, memory_order_relaxed);
}

/* Leaves the stack in `words`, up to `innermost`. It starts at the caller's frame, and has at least
 * that one. */
void walker_walk(Walker *walker, Caller caller);

static inline const KeptWord *walker_outermost(const Walker *walker) {
  return walker->words + SENTINEL_WORDS;
}

/* Only a test build defines it, and then it is called after each walk. */
void walker_verify(const Walker *walker, Caller caller);

#endif
