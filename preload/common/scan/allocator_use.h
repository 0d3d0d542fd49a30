/* Whether a stopped thread is inside glibc's malloc, where no hook says so. The heap's headers and
 * lists may then be half changed, and a block be held by nothing but the address of its header. */
#ifndef HEAPLEDGER_SCAN_ALLOCATOR_USE_H
#define HEAPLEDGER_SCAN_ALLOCATOR_USE_H

#include "common/scan/state.h"

/* Always false if the request does not say where glibc is. */
bool thread_is_in_malloc(const Scanner *scan, const Thread *thread);

#endif
