/* What glibc's malloc knows about itself: its settings, its arenas and each thread's cache.
 *
 * libc exports none of it, so each structure is found by its own invariants, as they are in glibc
 * 2.35 to 2.41. What does not fit them is left out. No lock is taken, and no block is stored. */
#ifndef HEAPLEDGER_SCAN_ARENAS_H
#define HEAPLEDGER_SCAN_ARENAS_H

#include "common/scan/state.h"

/* Call it after threads_emit(), which learns the thread pointers. */
void arenas_emit(Scanner *scan);

#endif
