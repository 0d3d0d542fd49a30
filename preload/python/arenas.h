/* Which pages belong to pymalloc's arenas. It frees malloc's blocks through the same function as
 * its own, and only the address tells them apart. Any thread may call these, and a forked child
 * inherits the map. */
#ifndef HEAPLEDGER_PYTHON_ARENAS_H
#define HEAPLEDGER_PYTHON_ARENAS_H

#include "common/format/pymalloc.h"
#include "state/state.h"

#include <stddef.h>

typedef _Atomic uint64_t *_Atomic ArenaRegion;
extern HIDDEN ArenaRegion *arena_regions;

/* Returns false if there is no memory. */
bool arenas_start(void);

ALWAYS_INLINE bool arenas_hold(const void *block) {
  /* Pairs with the exchange in region_for(). */
  _Atomic uint64_t *bits = atomic_load_explicit(
      &arena_regions[arena_region_number((uintptr_t)block)], memory_order_acquire);
  uint64_t unit = arena_unit_number((uintptr_t)block);
  return bits && atomic_load_explicit(&bits[unit / ARENA_WORD_BITS], memory_order_relaxed) >>
                         unit % ARENA_WORD_BITS &
                     1;
}

/* For a block of at least a byte, and at most a page. */
ALWAYS_INLINE bool arenas_hold_all(const void *block, size_t bytes) {
  const char *last = (const char *)block + bytes - 1;
  return arenas_hold(block) &&
         (likely(((uintptr_t)block ^ (uintptr_t)last) < ARENA_UNIT_BYTES) || arenas_hold(last));
}

/* Returns false if there is no memory. */
bool arenas_add(Span span);
void arenas_remove(Span span);
void arenas_forget_all(void);

#endif
