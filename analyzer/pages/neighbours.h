/* What was freed where: the commonest stack and the mean lifetime, for each 64 KiB of the heap.
 * Its memory follows the heap's address space, not the number of events. */
#ifndef HEAPLEDGER_PAGES_NEIGHBOURS_H
#define HEAPLEDGER_PAGES_NEIGHBOURS_H

#include "pages/zone_table.h"
#include "replay/block.h"

/* A running vote, which a stack with over half of the weight is sure to win. */
typedef struct {
  StackId stack;
  uint64_t lead;
} StackVote;

static inline void stack_vote(StackVote *vote, StackId stack, uint64_t weight) {
  if (stack == vote->stack)
    vote->lead += weight;
  else if (weight < vote->lead)
    vote->lead -= weight;
  else
    *vote = (StackVote){stack, weight - vote->lead};
}

enum { NEIGHBOURHOOD_BYTES = 64 << 10 };

/* Weighed by bytes. Each new free fades the older ones, so it tells of the last to be there. */
typedef struct {
  StackVote vote;
  double bytes, lifetime_byte_ns;
  uint8_t large; /* The last block was one that glibc's first mmap threshold would have mapped. */
} Neighbourhood;

typedef struct {
  ZoneTable zones;
} Neighbours;

Neighbours *neighbours_new(void);
void neighbours_free(Neighbours *neighbours);

void neighbours_add(Neighbours *neighbours, const Block *block, StackId stack, uint64_t freed_at);
void neighbours_archive(Neighbours *neighbours, uint32_t stack_count, Archive *archive);

/* NULL if nothing was freed near `address`. */
const Neighbourhood *neighbours_at(Neighbours *neighbours, uint64_t address);

#endif
