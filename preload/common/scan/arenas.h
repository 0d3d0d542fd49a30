/* What glibc's malloc knows about itself: its settings, its arenas and each thread's cache.
 *
 * libc exports none of it, and its layout changes, also within a distribution's one version. So
 * each structure is found by its invariants, and checked against the heap that it describes. What
 * does not fit is left out. No lock is taken, and no block is stored. */
#ifndef HEAPLEDGER_SCAN_ARENAS_H
#define HEAPLEDGER_SCAN_ARENAS_H

#include "common/scan/peek.h"

typedef struct {
  Peek *memory;
  uint64_t main_arena;
  uint64_t top_offset; /* In struct malloc_state. Only the fields before this one have changed. */
} Arenas;

typedef struct {
  AddressRange range;
  uint64_t first_chunk;
} MallocHeap;

typedef void HeapVisitor(void *context, MallocHeap heap);

/* Returns the mapping of libc's data that holds the main arena, or NULL if none is understood. */
const Mapping *arenas_find(Peek *memory, Arenas *arenas);

/* False if the main arena has memory that was not found. */
bool arenas_visit_heaps(const Arenas *arenas, HeapVisitor *visit, void *context);

bool is_arena(const Arenas *arenas, uint64_t address);

/* Call it after threads_emit(), which learns the thread pointers. */
void arenas_emit(Scanner *scan);

#endif
