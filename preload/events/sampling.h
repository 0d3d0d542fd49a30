/* Poisson sampling by bytes. Each thread counts down an exponentially distributed number of bytes;
 * the block in which it runs out is recorded, and remembered so that its free is too. */
#ifndef HEAPLEDGER_EVENTS_SAMPLING_H
#define HEAPLEDGER_EVENTS_SAMPLING_H

#include "common/settings/settings.h"
#include "state/state.h"
#include "state/watched.h"

#include <stddef.h>

/* True if an allocation is certainly not to be recorded. Always false without sampling. */
ALWAYS_INLINE bool sampling_skips(size_t size) {
  if (size - 1 >= this_thread.sample_credit) return false; /* Or it is 0. */
  if (unlikely(this_thread.sampling_era !=
               atomic_load_explicit(&this_process.recording, memory_order_relaxed)))
    return false;
  this_thread.sample_credit -= size;
  return true;
}

/* True if a block is certainly the program's, and not sampled. Always false without sampling. */
ALWAYS_INLINE bool sampling_skipped(const void *block) {
  return settings.sample_bytes && !may_be_watched(block);
}

/* While nothing is recorded, the shortest way through the hooks is that of unsampled blocks. */
ALWAYS_INLINE void sampling_skip_while_idle(void) {
  this_thread.sampling_era = 0;
  this_thread.sample_credit = UINT64_MAX;
}

/* Decides about a new block that sampling_skips() did not skip, and remembers it if it is taken. */
bool sampling_take(const void *block, size_t size);
/* Returns whether the block was sampled, and forgets it. Call it before the real free. */
bool sampling_forget(const void *block);
/* Undoes that, after a failed realloc. */
bool sampling_remember(const void *block);

void sampling_after_fork(void);
/* Forgets all blocks, and has all skipped until the settings are read again. No thread may be in
 * any of the above but the inline ones. */
void sampling_release(void);

#endif
