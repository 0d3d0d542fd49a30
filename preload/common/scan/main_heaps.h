/* Where brk() fails, or with the tunable glibc.malloc.hugetlb=2, the main arena maps its memory
 * piece by piece, and keeps no list of the pieces. */
#ifndef HEAPLEDGER_SCAN_MAIN_HEAPS_H
#define HEAPLEDGER_SCAN_MAIN_HEAPS_H

#include "common/scan/arenas.h"

/* From the start of the first mapping of brk() to the end of the last. It may be empty. */
AddressRange break_range(const Scanner *scan);

/* Visits the mapped pieces, and returns their bytes. `top_end` is where the arena's top chunk ends.
 */
uint64_t main_heaps_visit(Peek *memory, uint64_t top_end, HeapVisitor *visit, void *context);

#endif
