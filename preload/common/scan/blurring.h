/* What is stored of a word that may be a pointer. The word may as well be an account number, so it
 * is moved to a fixed place in its block, one that leads to the same verdict. */
#ifndef HEAPLEDGER_SCAN_BLURRING_H
#define HEAPLEDGER_SCAN_BLURRING_H

#include "common/scan/atlas.h"

/* Returns 0 for an address of `zone` that is in no block. `recent` is as in atlas_chunk_at(). */
uint64_t blur_slowly(const Atlas *atlas, const Zone *zone, uint64_t address, HeapChunk *recent);

static inline uint64_t blur(const Atlas *atlas, const Zone *zone, uint64_t address,
                            HeapChunk *recent) {
  if (zone->kind == ZONE_HEAP && zone_has_block_at(zone, address)) return address;
  return zone->kind == ZONE_EMPTY ? 0 : blur_slowly(atlas, zone, address, recent);
}

#endif
