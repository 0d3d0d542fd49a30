/* The malloc heap's live blocks in order of address, with a fast search for any byte of one. */
#ifndef HEAPLEDGER_REPLAY_BLOCK_INDEX_H
#define HEAPLEDGER_REPLAY_BLOCK_INDEX_H

#include "base/address_ranges.h"
#include "base/vector.h"
#include "replay/live.h"

#define NO_BLOCK UINT32_MAX

typedef struct {
  uint32_t count;
  const Block **blocks; /* Inherited ones too. They are valid for as long as those of the Live. */
  AddressRange *ranges; /* An empty block counts as one byte. One more lies above all addresses. */

  /* Private. */
  GArray *clusters;
  uint32_t *buckets;
  Vector range_memory;
} BlockIndex;

BlockIndex *block_index_new(const Live *live);
void block_index_free(BlockIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlockIndex, block_index_free)

/* The place of the block that holds `address`, or NO_BLOCK. */
uint32_t block_index_find(const BlockIndex *index, uint64_t address);

/* Two hints, to be given in this order some time before a search for `address`. */
void block_index_prefetch_bucket(const BlockIndex *index, uint64_t address);
void block_index_prefetch_block(const BlockIndex *index, uint64_t address);

/* The place of the first block that ends above `address`, or `count`. */
uint32_t block_index_first_above(const BlockIndex *index, uint64_t address);

#endif
