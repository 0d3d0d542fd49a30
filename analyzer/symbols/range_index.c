#include "symbols/range_index.h"

#include "base/order.h"

GArray *range_index_new(void) { return g_array_new(FALSE, FALSE, sizeof(Range)); }

void range_index_add(GArray *index, uint64_t start, uint64_t end, uint64_t value) {
  Range range = {.start = start, .end = end, .value = value};
  if (start < end) g_array_append_val(index, range);
}

static int compare_starts(const void *left, const void *right) {
  const Range *a = left, *b = right;
  return ORDER_OF(a->start, b->start);
}

/* The last range up to `range` that ends after `address`, or NULL. */
static const Range *last_ending_after(const Range *range, uint64_t address) {
  for (; range->end <= address; range -= range->skip)
    if (range->skip == 0) return NULL;
  return range;
}

void range_index_seal(GArray *index) {
  g_array_sort(index, compare_starts); /* Stable, which keeps ties in the order of adding. */
  for (guint i = 1; i < index->len; i++) {
    Range *range = &g_array_index(index, Range, i);
    const Range *longer = last_ending_after(range - 1, range->end);
    range->skip = longer ? (uint32_t)(range - longer) : 0;
  }
}

const Range *range_index_find(const GArray *index, uint64_t address) {
  guint low = 0, high = index->len;
  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (g_array_index(index, Range, middle).start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? last_ending_after(&g_array_index(index, Range, low - 1), address) : NULL;
}
