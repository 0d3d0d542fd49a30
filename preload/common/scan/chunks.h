/* Lists glibc's chunks, for a process that had a heap before its recording began. No event tells of
 * those blocks, nor of calls that bypass the hooks. */
#ifndef HEAPLEDGER_SCAN_CHUNKS_H
#define HEAPLEDGER_SCAN_CHUNKS_H

#include "common/scan/state.h"

/* Call it after arenas_emit(), which tells the atlas what lies in caches. */
void chunks_emit(Scanner *scan);

#endif
