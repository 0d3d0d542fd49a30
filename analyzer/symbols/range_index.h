/* Finds the address range that covers an address, among ranges that may nest or overlap. */
#ifndef HEAPLEDGER_SYMBOLS_RANGE_INDEX_H
#define HEAPLEDGER_SYMBOLS_RANGE_INDEX_H

#include <glib.h>
#include <stdint.h>

typedef struct {
  uint64_t start;
  uint64_t end; /* Exclusive. */
  uint64_t value;
  uint32_t skip; /* The distance back to the nearest range that ends later, or 0 if none does. */
} IndexedRange;

/* An array of IndexedRange. Add to it, seal it once, and then search it. */
GArray *range_index_new(void);
void range_index_add(GArray *index, uint64_t start, uint64_t end, uint64_t value);
void range_index_seal(GArray *index);

/* Of the ranges that cover `address`, the one that starts last; on a tie, the one added last.
 * NULL if there is none. */
const IndexedRange *range_index_find(const GArray *index, uint64_t address);

#endif
