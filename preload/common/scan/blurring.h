/* What is stored of a word that may be a pointer. The word may as well be an account number, so it
 * is moved to a fixed place in its block, one that leads to the same verdict. */
#ifndef HEAPLEDGER_SCAN_BLURRING_H
#define HEAPLEDGER_SCAN_BLURRING_H

#include "common/scan/atlas.h"

/* Numbers of up to twelve digits lie below this, as does the heap of a program that is not PIE.
 * Above it, a word that lands in a block is all but surely a pointer. */
#define PLAIN_NUMBER_LIMIT (UINT64_C(1) << 40)

uint64_t blur_slowly(const Atlas *atlas, const Area *area, uint64_t address);

/* True for most real pointers into a heap, and far quicker than finding their block. */
static inline bool surely_stays(const Area *heap, uint64_t address) {
  if (address % sizeof(uint64_t)) return false;
  if (address >= PLAIN_NUMBER_LIMIT && !*area_cell(heap, address)) return true;
  uint64_t word_before = larger(address - sizeof(uint64_t), heap->range.start);
  return (int)area_has_block_by(heap, address) | area_has_block_by(heap, word_before);
}

/* Returns 0 for an address of `area` that need not be stored. */
static inline uint64_t blur(const Atlas *atlas, const Area *area, uint64_t address) {
  if (area->kind == AREA_HEAP && surely_stays(area, address)) return address;
  return area->kind == AREA_EMPTY ? 0 : blur_slowly(atlas, area, address);
}

#endif
