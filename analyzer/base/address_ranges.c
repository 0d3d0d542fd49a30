#include "base/address_ranges.h"

#include "base/order.h"

static AddressRange *range_at(const GArray *ranges, guint index) {
  return (void *)(ranges->data + (size_t)index * g_array_get_element_size((GArray *)ranges));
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

void range_set_add(GArray *set, AddressRange range) {
  if (range.start >= range.end) return;
  if (set->len && range_at(set, set->len - 1)->end == range.start)
    range_at(set, set->len - 1)->end = range.end;
  else
    g_array_append_val(set, range);
}

void range_set_settle(GArray *set) {
  ranges_sort(set);
  guint kept = 0;
  for (guint i = 0; i < set->len; i++) {
    AddressRange next = *range_at(set, i);
    AddressRange *last = kept ? range_at(set, kept - 1) : NULL;
    if (last && next.start <= last->end)
      last->end = MAX(last->end, next.end);
    else
      *range_at(set, kept++) = next;
  }
  g_array_set_size(set, kept);
}

uint64_t range_set_bytes_in(const GArray *set, AddressRange range) {
  uint64_t bytes = 0;
  for (guint i = ranges_first_above(set, range.start);
       i < set->len && range_at(set, i)->start < range.end; i++)
    bytes += range_bytes(range_overlap(*range_at(set, i), range));
  return bytes;
}

GArray *range_set_holes(const GArray *set, AddressRange range) {
  GArray *holes = range_set_new();
  for (guint i = ranges_first_above(set, range.start);
       i < set->len && range_at(set, i)->start < range.end; i++) {
    range_set_add(holes, (AddressRange){range.start, range_at(set, i)->start});
    range.start = range_at(set, i)->end;
  }
  range_set_add(holes, range);
  return holes;
}
