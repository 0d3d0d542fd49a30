/* Memory for the libraries that the recorder calls: the loader and lz4.
 *
 * It comes from a small arena that is never reused, so the host's heap is laid out as it would be
 * untraced, and the loader can be asked for the real allocator in the first place. */
#ifndef HEAPLEDGER_STATE_INTERNAL_H
#define HEAPLEDGER_STATE_INTERNAL_H

#include "state/state.h"

#include <stddef.h>

enum { INTERNAL_ARENA_BYTES = 512 * 1024 };
extern HIDDEN char internal_arena[INTERNAL_ARENA_BYTES];

/* Between these, the thread's allocations come from the arena, and it is shielded as by a lock. */
void internal_begin(void);
void internal_end(void);

/* Zeroed memory, or NULL when the arena is full. `alignment` may be 0. */
void *internal_allocate(size_t bytes, size_t alignment);
size_t internal_size(const void *block);

ALWAYS_INLINE bool is_internal(const void *block) {
  return (uintptr_t)block - (uintptr_t)internal_arena < INTERNAL_ARENA_BYTES;
}

#endif
