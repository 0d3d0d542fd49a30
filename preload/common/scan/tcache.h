/* The freed chunks that glibc keeps for each thread, which its arenas take to be in use. */
#ifndef HEAPLEDGER_SCAN_TCACHE_H
#define HEAPLEDGER_SCAN_TCACHE_H

#include "common/scan/arenas.h"

void tcaches_emit(const Arenas *arenas);

#endif
