/* The moment at which a Python interpreter begins to shut down. It is the last at which a scan can
 * tell what the program holds from what it has lost: next, the interpreter clears every module and
 * drops much that it never frees. */
#ifndef HEAPLEDGER_LIFECYCLE_PYTHON_END_H
#define HEAPLEDGER_LIFECYCLE_PYTHON_END_H

#include "python/interpreter.h"

/* What `*python.finalizing` was when it was last looked at. */
extern HIDDEN void *python_end_seen;

void python_end_notice(void);

/* For a thread that is about to exit. An interpreter that shuts down ends its daemon threads in
 * mid-call, and what their stacks hold would pass for lost if they went before the scan. */
void python_end_await(void);

/* For a hook that has the GIL, and holds the only pointer to no block. */
ALWAYS_INLINE void python_end_poll(void) {
  if (unlikely(*python.finalizing != python_end_seen)) python_end_notice();
}

#endif
