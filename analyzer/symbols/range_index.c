#include "symbols/range_index.h"

#include "base/order.h"

GArray *range_index_new(void) { return g_array_new(FALSE, FALSE, sizeof(IndexedRange)); }

void range_index_add(GArray *index, uint64_t start, uint64_t end, uint64_t value) {
  IndexedRange range = {.start = start, .end = end, .value = value};
  if (start < end) g_array_append_val(index, range);
}

static int compare_starts(const void *left, const void *right) {
  const IndexedRange *a = left, *b = right;
  return ORDER_OF(a->start, b->start);
}

/* The last range up to `range` that ends after `address`, or NULL. */
static const IndexedRange *last_ending_after(const IndexedRange *range, uint64_t address) {
  for (; range->end <= address; range -= range->skip)
    if (range->skip == 0) return NULL;
  return range;
}

void range_index_seal(GArray *index) {
  g_array_sort(index, compare_starts); /* Stable, which keeps ties in the order of adding. */
  for (guint i = 1; i < index->len; i++) {
    IndexedRange *range = &g_array_index(index, IndexedRange, i);
    const IndexedRange *longer = last_ending_after(range - 1, range->end);
    range->skip = longer ? (uint32_t)(range - longer) : 0;
  }
}

const IndexedRange *range_index_find(const GArray *index, uint64_t address) {
  guint low = 0, high = index->len;
  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (g_array_index(index, IndexedRange, middle).start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? last_ending_after(&g_array_index(index, IndexedRange, low - 1), address) : NULL;
}
