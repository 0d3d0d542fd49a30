/* Starting to record: in a new program, and again in each forked child. */
#ifndef HEAPLEDGER_PROCESS_START_H
#define HEAPLEDGER_PROCESS_START_H

#include "process/state.h"

void image_start(void);

/* Every hook calls this before it forwards: other libraries' constructors run before ours. It does
 * nothing inside the recorder's own calls. */
ALWAYS_INLINE void image_ensure_started(void) {
  if (unlikely(!atomic_load_explicit(&live.started, memory_order_relaxed))) image_start();
}

int image_pid(void);
/* Whether the caller is the recorded process itself, not a vfork child that shares its memory. */
bool image_is_caller(void);
bool image_was_forked(void);
/* Whether this image or one that it was forked from has recorded an allocation. */
bool image_has_heap(void);

#endif
