#include "base/address_ranges.h"

#include "base/order.h"

static const AddressRange *range_at(const GArray *ranges, guint index) {
  return (const void *)(ranges->data + (size_t)index * g_array_get_element_size((GArray *)ranges));
}

static int compare_starts(const void *a, const void *b) {
  const AddressRange *first = a;
  const AddressRange *second = b;
  return ORDER_OF(first->start, second->start);
}

void ranges_sort(GArray *ranges) { g_array_sort(ranges, compare_starts); }

guint ranges_first_above(const GArray *ranges, uint64_t address) {
  guint low = 0;
  for (guint high = ranges->len; low < high;) {
    guint middle = low + (high - low) / 2;
    if (range_at(ranges, middle)->end > address)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

const void *ranges_find(const GArray *ranges, uint64_t address, uint64_t *until) {
  guint index = ranges_first_above(ranges, address);
  if (index == ranges->len) return NULL;
  const AddressRange *range = range_at(ranges, index);
  bool inside = range->start <= address;
  if (until) *until = MIN(*until, inside ? range->end : range->start);
  return inside ? range : NULL;
}
