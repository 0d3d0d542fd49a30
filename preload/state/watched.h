/* While sampling, which frees must be looked at: those of sampled blocks, of the recorder's own,
 * and of NULL. It is a filter, so some others are looked at too. Any thread may change it. */
#ifndef HEAPLEDGER_STATE_WATCHED_H
#define HEAPLEDGER_STATE_WATCHED_H

#include "common/os/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { WATCHED_BITS = 13 };

/* For each hash of an address, how many watched blocks have it. A count that fills up stays so.
 * Every free reads it, so it is small enough to stay in the first-level cache. */
extern HIDDEN _Atomic uint8_t watched_counts[1 << WATCHED_BITS];

ALWAYS_INLINE _Atomic uint8_t *watched_count(const void *block) {
  return &watched_counts[(uint32_t)(uintptr_t)block * 0x9e3779b1U >> (32 - WATCHED_BITS)];
}

ALWAYS_INLINE bool may_be_watched(const void *block) {
  return atomic_load_explicit(watched_count(block), memory_order_relaxed);
}

/* `change` is 1 to watch a block, and -1 to stop. */
void watched_change(const void *block, int change);

#endif
