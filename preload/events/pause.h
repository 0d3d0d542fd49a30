/* Whether the program has stopped the recording of allocations. A forked child inherits that. */
#ifndef HEAPLEDGER_EVENTS_PAUSE_H
#define HEAPLEDGER_EVENTS_PAUSE_H

#include "common/os/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { SKIPS_BY_SAMPLING = 1, SKIPS_BY_PAUSE = 2 };

/* Why some allocations are left out. One word, so that malloc's fast path has one thing to test. */
extern HIDDEN _Atomic unsigned allocation_skips;

ALWAYS_INLINE bool records_every_allocation(void) {
  return !atomic_load_explicit(&allocation_skips, memory_order_relaxed);
}

ALWAYS_INLINE bool is_paused(void) {
  return atomic_load_explicit(&allocation_skips, memory_order_relaxed) & SKIPS_BY_PAUSE;
}

/* In a new program, once the settings are read. */
void pause_apply_settings(void);

/* In every new image, once it has begun its trace or given up: says so if it starts paused. */
void pause_start_image(void);

/* Each does nothing if it is so already. */
void pause_begin(void);
void pause_end(void);

#endif
