#include "resident/outside_rows.h"

#include "base/text.h"

typedef struct {
  HeapShape *shape;
  const ScanLayout *layout;
  GArray *counted; /* What some row has already. */
} Counter;

/* Adds to the row what no other has of `ranges`, and frees them. */
static void count_ranges(Counter *counter, LedgerRow row, GArray *ranges) {
  range_set_settle(ranges);
  for (guint i = 0; i < ranges->len; i++) {
    g_autoptr(GArray) fresh =
        range_set_holes(counter->counted, g_array_index(ranges, AddressRange, i));
    for (guint j = 0; j < fresh->len; j++)
      counter->shape->ledger.rows[row] +=
          range_set_bytes_in(counter->shape->resident, g_array_index(fresh, AddressRange, j));
  }
  g_array_append_vals(counter->counted, ranges->data, ranges->len);
  range_set_settle(counter->counted);
  g_array_unref(ranges);
}

static void leave_out_heap(Counter *counter) {
  const HeapShape *shape = counter->shape;
  const BlockIndex *index = shape->index;
  for (guint i = 0; i < shape->segments->len; i++)
    range_set_add(counter->counted, g_array_index(shape->segments, Segment, i).range);
  for (uint32_t i = 0; (i = heap_shape_next_direct(shape, i)) < index->count; i++)
    range_set_add(counter->counted, direct_footprint(block_index_range(index, i), shape->page));
}

static LedgerRow row_of_changed_pages(const Counter *counter, const ScanMapping *mapping) {
  return live_find(counter->shape->state->live, HEAP_MMAP, mapping->range.start) ? LEDGER_MAPPINGS
                                                                                 : LEDGER_GLOBALS;
}

static bool is_recorders_file(const ScanMapping *mapping) {
  return mapping->flags & MAPPING_BUFFERS ||
         g_str_has_prefix(text_base_name(mapping->name), "libheapledger");
}

static bool is_anonymous(const ScanMapping *mapping) {
  return !(mapping->flags & (MAPPING_FILE | MAPPING_SHARED)) &&
         !g_str_has_prefix(mapping->name, "[v");
}

static void count_files(Counter *counter) {
  uint64_t *rows = counter->shape->ledger.rows;
  for (guint i = 0; i < counter->layout->mappings->len; i++) {
    const ScanMapping *mapping = &g_array_index(counter->layout->mappings, ScanMapping, i);
    if (is_anonymous(mapping) || ranges_find(counter->shape->segments, mapping->range.start, NULL))
      continue;
    range_set_add(counter->counted, mapping->range);
    if (is_recorders_file(mapping)) {
      rows[LEDGER_RECORDER] += mapping->resident_bytes;
      continue;
    }
    uint64_t changed = MIN(mapping->anonymous_bytes, mapping->resident_bytes);
    rows[row_of_changed_pages(counter, mapping)] += changed;
    rows[LEDGER_FILES] += mapping->resident_bytes - changed;
  }
}

/* A scan of its own process touches more of the scanner's memory after it has read RSS. */
static uint64_t late_pages(const Counter *counter) {
  const ScanLayout *layout = counter->layout;
  uint64_t late = 0;
  for (guint i = 0; i < layout->mappings->len; i++) {
    const ScanMapping *mapping = &g_array_index(layout->mappings, ScanMapping, i);
    guint own = ranges_first_above(layout->own_regions, mapping->range.start);
    if (own < layout->own_regions->len &&
        g_array_index(layout->own_regions, AddressRange, own).start < mapping->range.end)
      late += excess(range_set_bytes_in(counter->shape->resident, mapping->range),
                     mapping->resident_bytes);
  }
  return late;
}

static GArray *program_mappings(const Live *live, bool (*is_wanted)(const Block *)) {
  GArray *ranges = range_set_new();
  LiveIterator blocks = live_blocks(live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));)
    if (is_wanted(block)) range_set_add(ranges, block_range(block));
  return ranges;
}

static GArray *stacks(const ScanLayout *layout) {
  GArray *ranges = range_set_new();
  for (guint i = 0; i < layout->stacks->len; i++)
    range_set_add(ranges, g_array_index(layout->stacks, ScanStack, i).range);
  for (guint i = 0; i < layout->threads->len; i++) {
    uint64_t in_use = g_array_index(layout->threads, ScanThread, i).lowest_live;
    const ScanMapping *mapping = ranges_find(layout->mappings, in_use, NULL);
    if (mapping && !ranges_find(layout->stacks, in_use, NULL))
      range_set_add(ranges, mapping->range);
  }
  return ranges;
}

/* A module's zeroed data follows its file's, in a mapping that the kernel may join to the next. */
static GArray *zeroed_data(const Counter *counter, bool of_recorder) {
  const GArray *mappings = counter->layout->mappings;
  GArray *ranges = range_set_new();
  for (guint i = 1; i < mappings->len; i++) {
    const ScanMapping *data = &g_array_index(mappings, ScanMapping, i - 1);
    AddressRange next = g_array_index(mappings, ScanMapping, i).range;
    uint32_t kind = data->flags & (MAPPING_FILE | MAPPING_WRITABLE | MAPPING_SHARED);
    if (kind != (MAPPING_FILE | MAPPING_WRITABLE) || data->range.end != next.start ||
        is_recorders_file(data) != of_recorder)
      continue;
    if (!ranges_find(counter->counted, next.start, &next.end)) range_set_add(ranges, next);
  }
  return ranges;
}

static bool holds_tls(const ScanLayout *layout, AddressRange range) {
  for (guint i = 0; i < layout->threads->len; i++)
    if (address_in(range, g_array_index(layout->threads, ScanThread, i).thread_pointer))
      return true;
  return false;
}

/* No event tells of a raw system call, or of the mapping for the main thread's TLS. Small
 * pieces are as likely the loader's, so they stay unexplained, unless they may be all the heap. */
static GArray *unrecorded_mappings(const Counter *counter, bool heap_is_known) {
  enum { SMALLEST_BYTES = 512 << 10 };
  GArray *ranges = range_set_new();
  for (guint i = 0; i < counter->layout->mappings->len; i++) {
    const ScanMapping *mapping = &g_array_index(counter->layout->mappings, ScanMapping, i);
    g_autoptr(GArray) pieces = range_set_holes(counter->counted, mapping->range);
    for (guint j = 0; j < pieces->len; j++) {
      AddressRange piece = g_array_index(pieces, AddressRange, j);
      bool is_large = range_set_bytes_in(counter->shape->resident, piece) >= SMALLEST_BYTES;
      if (is_large ? heap_is_known || holds_tls(counter->layout, piece)
                   : counter->shape->ledger.no_blocks && mapping->flags & MAPPING_WRITABLE)
        range_set_add(ranges, piece);
    }
  }
  return ranges;
}

void measure_outside_rows(HeapShape *shape, const ScanLayout *layout, bool heap_is_known) {
  g_autoptr(GArray) counted = range_set_new();
  Counter counter = {shape, layout, counted};
  leave_out_heap(&counter);
  count_files(&counter);
  range_set_settle(counted);
  count_ranges(&counter, LEDGER_RECORDER, g_array_copy(layout->own_regions));
  count_ranges(&counter, LEDGER_GO_HEAP, program_mappings(shape->state->live, is_go_heap));
  count_ranges(&counter, LEDGER_MAPPINGS, program_mappings(shape->state->live, is_private_mapping));
  count_ranges(&counter, LEDGER_STACKS, stacks(layout));
  count_ranges(&counter, LEDGER_RECORDER, zeroed_data(&counter, true));
  count_ranges(&counter, LEDGER_GLOBALS, zeroed_data(&counter, false));
  count_ranges(&counter, LEDGER_MAPPINGS, unrecorded_mappings(&counter, heap_is_known));
  uint64_t *recorder = &shape->ledger.rows[LEDGER_RECORDER];
  *recorder = excess(*recorder, late_pages(&counter));
}
