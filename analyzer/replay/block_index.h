/* The malloc heap's live blocks in order of address, with a fast search for any byte of one. */
#ifndef HEAPLEDGER_REPLAY_BLOCK_INDEX_H
#define HEAPLEDGER_REPLAY_BLOCK_INDEX_H

#include "base/address_ranges.h"
#include "base/packed_array.h"
#include "replay/live.h"

#define NO_BLOCK UINT32_MAX

/* It is valid for as long as the blocks of the Live are. Inherited ones are in it too. */
typedef struct {
  uint32_t count;

  /* Private. */
  const Block *table;
  PackedArray slots;
  bool has_overlaps;
  GArray *clusters;
  uint32_t *buckets; /* Or NULL. */
} BlockIndex;

BlockIndex *block_index_new(const Live *live);
void block_index_free(BlockIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlockIndex, block_index_free)

/* Between these two a search takes constant time, for 4 bytes a block. Otherwise it bisects. */
void block_index_speed_up(BlockIndex *index);
void block_index_shrink(BlockIndex *index);

static inline const Block *block_index_at(const BlockIndex *index, uint32_t place) {
  return index->table + packed_array_get(&index->slots, place);
}

/* At `count` it lies above all addresses. */
static inline uint64_t block_index_start(const BlockIndex *index, uint32_t place) {
  return place < index->count ? block_index_at(index, place)->address : UINT64_MAX;
}

/* An empty block counts as one byte. Where a free was missed, blocks can overlap, and the later
 * address then cuts the earlier block. */
static inline AddressRange block_index_range(const BlockIndex *index, uint32_t place) {
  if (place == index->count) return (AddressRange){UINT64_MAX, UINT64_MAX};
  const Block *block = block_index_at(index, place);
  uint64_t end = block->address + MAX((uint64_t)block->size, 1U);
  if (G_UNLIKELY(index->has_overlaps))
    end = MIN(end, MIN(block_index_start(index, place + 1), INT64_MAX));
  return (AddressRange){block->address, end};
}

/* The place of the block that holds `address`, or NO_BLOCK. */
uint32_t block_index_find(const BlockIndex *index, uint64_t address);

/* The same for up to FOUND_AT_ONCE addresses, and faster. */
enum { FOUND_AT_ONCE = 64 };
void block_index_find_all(const BlockIndex *index, const uint64_t *addresses, size_t count,
                          uint32_t *places);

/* The place of the first block that ends above `address`, or `count`. */
uint32_t block_index_first_above(const BlockIndex *index, uint64_t address);

#endif
