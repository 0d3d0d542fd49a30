/* The freed chunks that glibc keeps for each thread, which its arenas take to be in use. */
#ifndef HEAPLEDGER_SCAN_TCACHE_H
#define HEAPLEDGER_SCAN_TCACHE_H

#include "common/scan/peek.h"

typedef bool ArenaTest(Peek *memory, uint64_t main_arena, uint64_t address);

void tcaches_emit(Peek *memory, uint64_t main_arena, ArenaTest *is_arena);

#endif
