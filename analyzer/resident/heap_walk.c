/* Each arena is walked from its top down, so the block that keeps it from shrinking past a gap is
 * always the last one met. */
#include "resident/heap_walk.h"

#include "base/order.h"

/* A trim leaves the page with a free chunk's links, which reach this far into the gap. */
enum { FREE_CHUNK_LINK_BYTES = 40, PREFETCH_BLOCKS = 16 };

/* What lies next to a gap. */
typedef struct {
  AddressRange range;
  const Block *block; /* NULL for a HeldChunk. */
  bool cached;
} Occupant;

typedef struct {
  Occupancy *occupancy;
  const HeapShape *shape;
  const OccupancyOptions *options;
  OccupancySites *sites; /* NULL if only the ledger is wanted. */
  bool glibc;
  uint64_t page;
  AddressRange run; /* The resident one that was met last. */

  const Segment *segment; /* NULL among the blocks that have mappings of their own. */
  uint64_t *arena_rows;
  const Block *holder; /* The lowest live block so far in this arena. */
  bool under_cache;    /* A cached chunk has been met in it. */
  uint64_t
      unshared; /* Free pages of an arena of pymalloc's, until they are put down to its blocks. */
} Walk;

static void add_to_row(Walk *walk, LedgerRow row, uint64_t bytes) {
  walk->occupancy->ledger.rows[row] += bytes;
  if (walk->segment) walk->arena_rows[row] += bytes;
}

static uint64_t paint_run(Walk *walk, AddressRange range, Fill fill) {
  if (walk->sites && walk->segment)
    page_map_paint(&walk->occupancy->map, range.start, range.end, fill);
  return range_bytes(range);
}

/* Draws the resident part of the range, and returns its bytes. */
static uint64_t paint(Walk *walk, AddressRange range, Fill fill) {
  if (range.start >= range.end) return 0;
  if (range.start >= walk->run.start && range.end <= walk->run.end)
    return paint_run(walk, range, fill);
  const GArray *runs = walk->shape->resident;
  uint64_t bytes = 0;
  for (guint i = ranges_first_above(runs, range.start);
       i < runs->len && g_array_index(runs, AddressRange, i).start < range.end; i++) {
    walk->run = g_array_index(runs, AddressRange, i);
    bytes += paint_run(walk, range_overlap(walk->run, range), fill);
  }
  return bytes;
}

static void visit_block(Walk *walk, const Block *block, AddressRange footprint) {
  uint64_t used = paint(walk, footprint, FILL_USED);
  AddressRange requested = range_overlap(block_range(block), footprint);
  uint64_t live = range_bytes(requested);
  if (used != range_bytes(footprint)) {
    live = range_set_bytes_in(walk->shape->resident, requested);
    uint64_t swapped = range_set_bytes_in(walk->shape->swapped, requested);
    walk->occupancy->ledger.untouched_bytes += range_bytes(requested) - live - swapped;
  }
  uint64_t overhead = used - live;
  if (G_UNLIKELY(walk->occupancy->ledger.blind)) {
    add_to_row(walk, LEDGER_UNSPLIT, used);
    double share = (double)live / (double)MAX(block->size, 1);
    live = (uint64_t)(share * (double)block_amount(walk->shape->state->process, block).bytes);
    overhead = 0;
  }
  add_to_row(walk, LEDGER_LIVE, live);
  add_to_row(walk, LEDGER_OVERHEAD, overhead);
  if (walk->sites) occupancy_sites_add(walk->sites, block, live, overhead);
}

static void add_cached(Walk *walk, uint64_t bytes) {
  add_to_row(walk, LEDGER_KEPT, bytes);
  walk->occupancy->cached_bytes += bytes;
}

static void visit_occupant(Walk *walk, Occupant occupant) {
  if (occupant.block) {
    visit_block(walk, occupant.block, occupant.range);
    walk->holder = occupant.block;
  } else if (walk->occupancy->ledger.blind) {
    add_to_row(walk, LEDGER_UNSPLIT, paint(walk, occupant.range, FILL_USED));
  } else if (occupant.cached) {
    add_cached(walk, paint(walk, occupant.range, FILL_PINNED));
    walk->under_cache = true;
  } else {
    add_to_row(walk, LEDGER_OVERHEAD, paint(walk, occupant.range, FILL_USED));
  }
}

/* Free space that shares its page with `block`, or else with something that glibc holds. */
static uint64_t visit_page_part(Walk *walk, AddressRange part, const Block *block) {
  uint64_t bytes = paint(walk, part, FILL_PINNED);
  if (!block) {
    add_cached(walk, bytes);
    return bytes;
  }
  add_to_row(walk, LEDGER_PINNED, bytes);
  if (walk->sites && bytes) occupancy_sites_pin(walk->sites, block, part, bytes, 0);
  return bytes;
}

/* A fixed threshold would have mapped the large blocks, and trimmed all of a top but its pad. */
static uint64_t kept_by_threshold(const Walk *walk, AddressRange pages, bool is_top) {
  const HeapShape *shape = walk->shape;
  if (!shape->mmap_threshold || !walk->options->neighbours) return 0;
  if (is_top) {
    pages.start = MAX(pages.start, walk->segment->top_chunk) + shape->top_pad;
    return range_set_bytes_in(shape->resident, pages);
  }
  uint64_t bytes = 0;
  for (uint64_t at = pages.start, end; at < pages.end; at = end) {
    end = MIN(pages.end, (at | (NEIGHBOURHOOD_BYTES - 1)) + 1);
    const Neighbourhood *neighbourhood = neighbours_at(walk->options->neighbours, at);
    if (neighbourhood && neighbourhood->large)
      bytes += range_set_bytes_in(shape->resident, (AddressRange){at, end});
  }
  return bytes;
}

static uint64_t visit_free_pages(Walk *walk, AddressRange pages) {
  Occupancy *occupancy = walk->occupancy;
  uint64_t bytes = paint(walk, pages, FILL_FREE);
  if (walk->segment->is_pymalloc) {
    add_to_row(walk, LEDGER_PYMALLOC, bytes);
    walk->unshared += bytes;
    return bytes;
  }
  bool is_top = walk->segment->age == 0 && pages.end == walk->segment->range.end;
  bool trimmable = walk->glibc && !(is_top && walk->segment->arena);
  add_to_row(walk, trimmable ? LEDGER_TRIMMABLE : LEDGER_KEPT, bytes);
  if (!walk->glibc || !bytes) return bytes;

  occupancy->threshold_bytes += kept_by_threshold(walk, pages, is_top);
  if (!trimmable) {
    occupancy->top_bytes += bytes;
  } else if (walk->holder) {
    occupancy->beneath_bytes += bytes;
    if (walk->sites) occupancy_sites_pin(walk->sites, walk->holder, pages, 0, bytes);
  } else if (walk->under_cache) {
    occupancy->beneath_cache_bytes += bytes;
  }
  return bytes;
}

/* No block of its neighbour's size class could ever be put there. */
static bool is_rounding(const Walk *walk, AddressRange gap, const Occupant *below) {
  if (walk->segment->is_pymalloc)
    return gap.end % PYMALLOC_SMALL_POOL_BYTES == PYMALLOC_POOL_HEADER_BYTES &&
           range_bytes(gap) < PYMALLOC_POOL_HEADER_BYTES + (below ? range_bytes(below->range) : 1);
  if (walk->glibc) return range_bytes(gap) < GLIBC_SMALLEST_CHUNK;
  return below && range_bytes(gap) < MIN(range_bytes(below->range) / 2, walk->page);
}

static void count_gap(Occupancy *occupancy, AddressRange gap, uint64_t resident) {
  GapClass *class = &occupancy->gaps[size_class_of(range_bytes(gap))];
  class->count++;
  class->bytes += range_bytes(gap);
  class->resident_bytes += resident;
  if (resident <= occupancy->largest_gap_resident_bytes) return;
  occupancy->largest_gap = gap;
  occupancy->largest_gap_resident_bytes = resident;
}

/* Returns its resident bytes. Two blocks on one page share what lies between them. */
static uint64_t split_gap(Walk *walk, AddressRange gap, const Occupant *below,
                          const Occupant *above) {
  const Block *lower = below ? below->block : NULL;
  const Block *upper = above ? above->block : NULL;
  uint64_t links = walk->glibc ? FREE_CHUNK_LINK_BYTES : 0;
  AddressRange pages = {below ? MIN(page_ceiling(gap.start + links, walk->page), gap.end)
                              : gap.start,
                        above ? page_floor(gap.end, walk->page) : gap.end};
  if (above && !below) pages.end = MAX(pages.start, pages.end);
  if (pages.end < pages.start) {
    uint64_t middle = gap.start + range_bytes(gap) / 2;
    pages.start = pages.end = !upper ? gap.end : lower ? middle : gap.start;
  }
  return visit_page_part(walk, (AddressRange){gap.start, pages.start}, lower) +
         visit_free_pages(walk, pages) +
         visit_page_part(walk, (AddressRange){pages.end, gap.end}, upper);
}

static void visit_gap(Walk *walk, AddressRange gap, const Occupant *below, const Occupant *above) {
  if (gap.start == gap.end) return;
  if (walk->occupancy->ledger.blind) {
    add_to_row(walk, LEDGER_UNSPLIT, paint(walk, gap, FILL_USED));
  } else if (is_rounding(walk, gap, below)) {
    add_to_row(walk, LEDGER_OVERHEAD, paint(walk, gap, FILL_USED));
  } else {
    uint64_t resident = split_gap(walk, gap, below, above);
    if (resident) count_gap(walk->occupancy, gap, resident);
  }
}

/* The blocks and held chunks of a segment that are still to come: those below these places. */
typedef struct {
  uint32_t block, chunk;
} Descent;

static bool is_left_out(const Walk *walk, const Block *block) {
  GHashTable *without = walk->options->without;
  return without && g_hash_table_contains(
                        without, GUINT_TO_POINTER(state_bin(walk->shape->state, block)->stack));
}

static bool next_occupant(const Walk *walk, Descent *descent, Occupant *occupant) {
  const BlockIndex *index = walk->shape->index;
  uint64_t floor = walk->segment->range.start;
  while (descent->block && block_index_start(index, descent->block - 1) >= floor &&
         is_left_out(walk, block_index_at(index, descent->block - 1)))
    descent->block--;
  uint64_t block_start = descent->block ? block_index_start(index, descent->block - 1) : 0;
  const HeldChunk *chunk =
      descent->chunk ? &g_array_index(walk->shape->held, HeldChunk, descent->chunk - 1) : NULL;
  if (chunk && chunk->range.start >= MAX(block_start, floor)) {
    descent->chunk--;
    *occupant = (Occupant){chunk->range, .cached = chunk->cached};
    return true;
  }
  if (!descent->block || block_start < floor) return false;
  if (descent->block > PREFETCH_BLOCKS)
    __builtin_prefetch(block_index_at(index, descent->block - PREFETCH_BLOCKS));
  const Block *block = block_index_at(index, --descent->block);
  *occupant = (Occupant){block_footprint(block, walk->glibc, walk->page), .block = block};
  return true;
}

static uint32_t blocks_below(const BlockIndex *index, uint64_t address) {
  uint32_t place = block_index_first_above(index, address);
  return place + (block_index_start(index, place) < address);
}

static void walk_segment(Walk *walk) {
  AddressRange left = walk->segment->range;
  Descent descent = {blocks_below(walk->shape->index, left.end),
                     ranges_first_above(walk->shape->held, left.end)};
  Occupant last;
  const Occupant *above = NULL;
  for (Occupant next; next_occupant(walk, &descent, &next); above = &last) {
    next.range.start = MIN(next.range.start, left.end);
    next.range = range_overlap(next.range, left);
    visit_gap(walk, (AddressRange){next.range.end, left.end}, &next, above);
    visit_occupant(walk, next);
    left.end = next.range.start;
    last = next;
  }
  visit_gap(walk, left, NULL, above);
}

/* Any one of its blocks would keep the whole arena, so each gets a like share. */
static void share_out_arena(Walk *walk) {
  const BlockIndex *index = walk->shape->index;
  AddressRange arena = walk->segment->range;
  uint32_t first = blocks_below(index, arena.start), end = blocks_below(index, arena.end);
  bool is_held = false;
  for (uint32_t i = first; i < end && !is_held; i++)
    is_held = !is_left_out(walk, block_index_at(index, i));
  if (is_held) walk->occupancy->beneath_bytes += walk->unshared;
  for (uint32_t i = first; walk->sites && i < end; i++) {
    uint64_t share = walk->unshared / (end - i);
    if (share)
      occupancy_sites_pin(walk->sites, block_index_at(index, i), block_index_range(index, i), 0,
                          share);
    walk->unshared -= share;
  }
  walk->unshared = 0;
}

static int by_arena_and_age(const void *a, const void *b) {
  const Segment *first = a;
  const Segment *second = b;
  if (first->arena != second->arena) return first->arena < second->arena ? -1 : 1;
  return ORDER_OF(first->age, second->age);
}

static void walk_arenas(Walk *walk) {
  g_autoptr(GArray) segments = g_array_copy(walk->shape->segments);
  g_array_sort(segments, by_arena_and_age);
  for (guint i = 0; i < segments->len; i++) {
    const Segment *segment = &g_array_index(segments, Segment, i);
    if (walk->segment && walk->segment->arena != segment->arena) {
      walk->holder = NULL;
      walk->under_cache = false;
    }
    walk->segment = segment;
    walk->arena_rows = g_array_index(walk->occupancy->arenas, OccupancyArena, segment->arena).rows;
    walk->glibc = walk->shape->ledger.glibc && !segment->is_pymalloc;
    walk_segment(walk);
    if (walk->unshared) share_out_arena(walk);
  }
  walk->segment = NULL;
}

static void walk_direct_blocks(Walk *walk) {
  const BlockIndex *index = walk->shape->index;
  for (uint32_t i = 0; (i = heap_shape_next_direct(walk->shape, i)) < index->count; i++) {
    AddressRange range = block_index_range(index, i);
    visit_block(walk, block_index_at(index, i),
                walk->occupancy->ledger.measured ? direct_footprint(range, walk->page) : range);
  }
}

void walk_heap(Occupancy *occupancy, const HeapShape *shape, const OccupancyOptions *options,
               OccupancySites *sites) {
  Walk walk = {occupancy, shape, options, sites, .glibc = shape->ledger.glibc, .page = shape->page};
  walk_arenas(&walk);
  walk_direct_blocks(&walk);
}
