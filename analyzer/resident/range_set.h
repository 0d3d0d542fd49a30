/* Sets of addresses, as arrays of AddressRange. */
#ifndef HEAPLEDGER_RESIDENT_RANGE_SET_H
#define HEAPLEDGER_RESIDENT_RANGE_SET_H

#include "base/address_ranges.h"

static inline GArray *range_set_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(AddressRange));
}

static inline AddressRange range_overlap(AddressRange a, AddressRange b) {
  uint64_t start = MAX(a.start, b.start);
  uint64_t end = MIN(a.end, b.end);
  return (AddressRange){start, MAX(start, end)};
}

/* Appends a range unless it is empty, and joins it to the last if it starts where that ends. */
void range_set_add(GArray *set, AddressRange range);

/* Sorts the set, and joins what overlaps. The functions below need it so. */
void range_set_settle(GArray *set);

/* How many bytes of `range` are in the set. */
uint64_t range_set_bytes_in(const GArray *set, AddressRange range);

/* The parts of `range` that are not in the set. The caller frees them. */
GArray *range_set_holes(const GArray *set, AddressRange range);

#endif
