/* Where a process's heap lies and what of it is resident, as a scan measured it or as the events
 * suggest. The occupancy is counted from it, so both give the same kind of answer. */
#ifndef HEAPLEDGER_RESIDENT_HEAP_SHAPE_H
#define HEAPLEDGER_RESIDENT_HEAP_SHAPE_H

#include "pages/estimate.h"
#include "replay/block_index.h"

/* Addresses that the allocator carves into blocks. A block outside all has a mapping of its own. */
typedef struct {
  AddressRange range;
  uint32_t arena;
  uint32_t age;       /* Among its arena's: 0 has the top. */
  uint64_t top_chunk; /* Where glibc says the top starts, or 0. */
  bool is_pymalloc;   /* One of its arenas. Together they count as the last arena. */
} Segment;

/* Memory that is no live block, but that the arena takes to be in use. */
typedef struct {
  AddressRange range;
  bool cached; /* A freed block in tcache. Otherwise it is bookkeeping. */
} HeldChunk;

typedef struct {
  uint32_t arena;
  Utid thread;
} ArenaUser;

/* It is valid for as long as its state. */
typedef struct {
  const ProcessState *state;
  BlockIndex *index;
  uint64_t time;
  uint64_t page; /* Its size. */
  Ledger ledger; /* All but the heap's rows, and the remainder. */

  /* These are sorted, without overlaps. */
  GArray *segments; /* Segment */
  GArray *held;     /* HeldChunk */
  GArray *resident; /* AddressRange */
  GArray *swapped;  /* AddressRange */

  uint32_t arenas;
  bool has_pymalloc;
  bool caches_known;       /* Some thread's tcache was found. */
  GArray *users;           /* ArenaUser */
  uint64_t mmap_threshold; /* glibc's if it has risen, or else 0. */
  uint64_t top_pad;
  uint64_t lazily_freed_bytes, huge_bytes, blank_huge_bytes;
} HeapShape;

/* NULL if the scan is not whole.  */
HeapShape *heap_shape_measure(const ProcessState *state, const Scan *scan);
HeapShape *heap_shape_estimate(const ProcessState *state, PageTally *tally, Budget budget,
                               uint64_t time);

void heap_shape_free(HeapShape *shape);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapShape, heap_shape_free)

/* The place in the index of the first block from `place` on that has a mapping of its own. */
uint32_t heap_shape_next_direct(const HeapShape *shape, uint32_t place);

/* Adds a segment for each of pymalloc's arenas, once the other arenas are counted. */
void heap_shape_add_pymalloc(HeapShape *shape);

/* For the two ways to make one: a shape with its blocks and nothing else. */
HeapShape *heap_shape_new(const ProcessState *state, uint64_t time);

#endif
