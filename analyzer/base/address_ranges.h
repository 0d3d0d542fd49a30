/* Searches in sorted ranges of addresses. */
#ifndef HEAPLEDGER_BASE_ADDRESS_RANGES_H
#define HEAPLEDGER_BASE_ADDRESS_RANGES_H

#include "common/os/range.h"

#include <glib.h>

/* Each of these takes an array whose elements begin with an AddressRange, and do not overlap. */

void ranges_sort(GArray *ranges);

/* The index of the first that ends above `address`, or the array's length. */
guint ranges_first_above(const GArray *ranges, uint64_t address);

/* The element that holds `address`, or NULL. Unless `until` is NULL, lowers it to where the answer
 * stops being the same. */
const void *ranges_find(const GArray *ranges, uint64_t address, uint64_t *until);

#endif
