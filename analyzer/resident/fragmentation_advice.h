/* What would lower a process's RSS, and by how much. */
#ifndef HEAPLEDGER_RESIDENT_FRAGMENTATION_ADVICE_H
#define HEAPLEDGER_RESIDENT_FRAGMENTATION_ADVICE_H

#include "resident/fragmentation.h"

/* The report has its occupancy and its pinning sites. `busiest_bytes` is the most that live blocks
 * have occupied of the arenas, all at one time, in whole pages. */
void fragmentation_advise(Fragmentation *report, const HeapShape *shape, uint64_t busiest_bytes);

#endif
