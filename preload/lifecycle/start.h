/* Whichever hook is called first in an image starts it: in a new program it installs the hooks and
 * starts recording, and in a forked child it goes on with the parent's recording. */
#ifndef HEAPLEDGER_LIFECYCLE_START_H
#define HEAPLEDGER_LIFECYCLE_START_H

#include "events/owners.h"

void image_start(void);

/* Every hook calls this before it forwards: other libraries' constructors run before ours. It does
 * nothing inside the recorder's own calls. */
ALWAYS_INLINE void image_ensure_started(void) {
  if (unlikely(!atomic_load_explicit(&this_process.started, memory_order_relaxed))) image_start();
}

/* stream_enter(), for a hook that may be the first. */
static inline Stream *stream_start_and_enter(void) {
  image_ensure_started();
  return stream_enter();
}

/* hooks_install(), unless that is done. A program's start and `attach` both go through it. */
bool image_install(void);

/* Defined in hooks/install.c. It is the one call from a layer into a higher one: a hook is what
 * sets off the start. Returns false, with a warning, if the hooks can only forward. */
bool hooks_install(void);

#endif
