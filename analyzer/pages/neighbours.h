/* What was freed where: the commonest stack and the mean lifetime, for each 64 KiB of the heap.
 * Its memory follows the heap's address space, not the number of events. */
#ifndef HEAPLEDGER_PAGES_NEIGHBOURS_H
#define HEAPLEDGER_PAGES_NEIGHBOURS_H

#include "common/format/packed.h"
#include "common/os/compiler.h"
#include "pages/footprint.h"
#include "pages/zone_table.h"

/* A running vote, which a stack with over half of the weight is sure to win. */
typedef struct {
  StackId stack;
  uint64_t lead;
} StackVote;

ALWAYS_INLINE void stack_vote(StackVote *vote, StackId stack, uint64_t weight) {
  uint64_t against = -(uint64_t)(stack != vote->stack); /* No branch could predict this. */
  uint64_t lead = vote->lead + (weight ^ against) - against;
  vote->stack = choose((int64_t)lead > 0, vote->stack, stack);
  vote->lead = (int64_t)lead < 0 ? -lead : lead;
}

enum { NEIGHBOURHOOD_BYTES = 64 << 10 };

/* Weighed by bytes. Each new free fades the older ones, so it tells of the last to be there. */
typedef struct {
  StackVote vote;
  double bytes, lifetime_byte_ns;
  uint8_t large; /* The last block was one that glibc's first mmap threshold would have mapped. */
} Neighbourhood;

typedef struct {
  uint64_t base;
  Neighbourhood neighbourhoods[ZONE_BYTES / NEIGHBOURHOOD_BYTES];
} NeighbourZone;

typedef struct {
  ZoneTable zones;
} Neighbours;

Neighbours *neighbours_new(void);
void neighbours_free(Neighbours *neighbours);

static inline Neighbourhood *neighbourhood_in(NeighbourZone *zone, uint64_t address) {
  return &zone->neighbourhoods[address % ZONE_BYTES / NEIGHBOURHOOD_BYTES];
}

/* `bytes` of the block lay in it. */
ALWAYS_INLINE void neighbourhood_add(Neighbourhood *neighbourhood, const Block *block,
                                     StackId stack, uint64_t bytes, uint64_t freed_at) {
  enum { HISTORY_BYTES = 2 * NEIGHBOURHOOD_BYTES };
  double weight = (double)(int64_t)bytes, lifetime = (double)(int64_t)excess(freed_at, block->time);
  if (G_UNLIKELY(neighbourhood->bytes > HISTORY_BYTES)) {
    neighbourhood->bytes /= 2;
    neighbourhood->lifetime_byte_ns /= 2;
    neighbourhood->vote.lead /= 2;
  }
  neighbourhood->bytes += weight;
  neighbourhood->lifetime_byte_ns += weight * lifetime;
  stack_vote(&neighbourhood->vote, stack, bytes);
  neighbourhood->large = block->size >= GLIBC_FIRST_THRESHOLD;
}

void neighbours_add_in_parts(Neighbours *neighbours, const Block *block, StackId stack,
                             uint64_t freed_at);

ALWAYS_INLINE void neighbours_add(Neighbours *neighbours, const Block *block, StackId stack,
                                  uint64_t freed_at) {
  uint64_t address = block->address, bytes = block->size;
  NeighbourZone *zone = zone_table_find(&neighbours->zones, address);
  if (G_LIKELY(zone && bytes - 1 < NEIGHBOURHOOD_BYTES - address % NEIGHBOURHOOD_BYTES))
    neighbourhood_add(neighbourhood_in(zone, address), block, stack, bytes, freed_at);
  else
    neighbours_add_in_parts(neighbours, block, stack, freed_at);
}

void neighbours_archive(Neighbours *neighbours, uint32_t stack_count, Archive *archive);

/* NULL if nothing was freed near `address`. */
const Neighbourhood *neighbours_at(Neighbours *neighbours, uint64_t address);

#endif
