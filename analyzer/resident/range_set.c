#include "resident/range_set.h"

static AddressRange *range_at(const GArray *set, guint index) {
  return &g_array_index(set, AddressRange, index);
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
       i < set->len && range_at(set, i)->start < range.end; i++) {
    AddressRange shared = range_overlap(*range_at(set, i), range);
    bytes += shared.end - shared.start;
  }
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
