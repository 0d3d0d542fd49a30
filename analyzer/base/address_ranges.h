/* Ranges of addresses: searches in sorted ones, and sets. */
#ifndef HEAPLEDGER_BASE_ADDRESS_RANGES_H
#define HEAPLEDGER_BASE_ADDRESS_RANGES_H

#include "common/os/range.h"

#include <glib.h>

static inline uint64_t range_bytes(AddressRange range) { return range.end - range.start; }

static inline AddressRange range_overlap(AddressRange a, AddressRange b) {
  uint64_t start = MAX(a.start, b.start);
  uint64_t end = MIN(a.end, b.end);
  return (AddressRange){start, MAX(start, end)};
}

/* Each of these takes an array whose elements begin with an AddressRange, and do not overlap. */

void ranges_sort(GArray *ranges);

/* The index of the first that ends above `address`, or the array's length. */
guint ranges_first_above(const GArray *ranges, uint64_t address);

/* The element that holds `address`, or NULL. Unless `until` is NULL, lowers it to where the answer
 * stops being the same. */
const void *ranges_find(const GArray *ranges, uint64_t address, uint64_t *until);

/* ---- Sets, as arrays of AddressRange --------------------------------------------------------- */

static inline GArray *range_set_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(AddressRange));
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
