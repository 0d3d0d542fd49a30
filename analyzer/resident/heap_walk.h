/* Gives each resident byte of the heap its row, and each free one the block that pins it. */
#ifndef HEAPLEDGER_RESIDENT_HEAP_WALK_H
#define HEAPLEDGER_RESIDENT_HEAP_WALK_H

#include "resident/occupancy_sites.h"

/* Fills in the heap's rows and unless `sites` is NULL, the detail. It takes one pass over the
 * blocks, and none over the address space. */
void walk_heap(Occupancy *occupancy, const HeapShape *shape, const OccupancyOptions *options,
               OccupancySites *sites);

#endif
