/* The heap's shape with no scan. Where a kind of page is only partly resident, the pages that had a
 * header come first. The rest are spread evenly, since nothing says which they are. */
#include "resident/heap_shape.h"

/* Pages that are equally likely to be resident. */
typedef struct {
  uint64_t possible, granted;
  uint64_t owed; /* Grows by `granted` with each page, and a resident one costs `possible`. */
} Lot;

typedef struct {
  HeapShape *shape;
  CandidatePages candidates, granted;
  Lot proven[PAGE_KINDS], unproven[PAGE_KINDS];
  uint64_t object_pages; /* The occupied ones of pymalloc's. */
} Spreader;

static Lot *lot_of(Spreader *spreader, const Zone *zone, uint32_t page, FreeKinds kinds) {
  PageKind kind = page < zone->ceiling ? kinds.below : kinds.above;
  if (zone->pages[page] > PAGE_VACATED) kind = PAGES_OCCUPIED;
  return zone->unproven[page] ? &spreader->unproven[kind] : &spreader->proven[kind];
}

static void share_out(Spreader *spreader, const GPtrArray *zones, const FreeKinds *kinds) {
  for (guint i = 0; i < zones->len; i++) {
    const Zone *zone = zones->pdata[i];
    for (uint32_t page = zone->low_water; page < zone->high_water; page++)
      lot_of(spreader, zone, page, kinds[i])->possible += zone->pages[page] != PAGE_UNUSED;
  }
  for (PageKind kind = 0; kind < PAGE_KINDS; kind++) {
    uint64_t pages = spreader->granted.bytes[kind] / spreader->shape->page;
    if (kind == PAGES_OCCUPIED) pages = excess(pages, spreader->object_pages);
    spreader->proven[kind].granted = MIN(pages, spreader->proven[kind].possible);
    spreader->unproven[kind].granted = pages - spreader->proven[kind].granted;
  }
}

/* Whether the lot's next page is resident. */
static bool draw(Lot *lot) {
  lot->owed += lot->granted;
  if (lot->owed < lot->possible) return false;
  lot->owed -= lot->possible;
  return true;
}

static void add_page(HeapShape *shape, const Zone *zone, uint32_t page) {
  uint64_t start = zone->base + page * shape->page;
  range_set_add(shape->resident, (AddressRange){start, start + shape->page});
}

static void spread_zone(Spreader *spreader, const Zone *zone, FreeKinds kinds) {
  for (uint32_t page = zone->low_water; page < zone->high_water; page++)
    if (zone->pages[page] != PAGE_UNUSED && draw(lot_of(spreader, zone, page, kinds)))
      add_page(spreader->shape, zone, page);
}

static void spread_block(Spreader *spreader, const Block *block, PageKind kind) {
  double share =
      (double)spreader->granted.bytes[kind] / (double)MAX(spreader->candidates.bytes[kind], 1);
  uint64_t bytes = (uint64_t)((double)MIN(block->size, INT64_MAX) * share);
  range_set_add(spreader->shape->resident, (AddressRange){block->address, block->address + bytes});
}

static void spread_blocks(Spreader *spreader, const PageTally *tally) {
  LiveIterator blocks = live_blocks(spreader->shape->state->live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));) {
    if (is_private_mapping(block))
      spread_block(spreader, block, PAGES_MAPPINGS);
    else if (block->heap == HEAP_MALLOC &&
             (spreader->shape->ledger.blind || page_tally_is_direct(tally, block)))
      spread_block(spreader, block, PAGES_DIRECT);
  }
}

/* A block can span two zones of the main heap, or of another allocator's. */
static void join_segments(GArray *segments) {
  ranges_sort(segments);
  guint kept = 0;
  for (guint i = 0; i < segments->len; i++) {
    Segment next = g_array_index(segments, Segment, i);
    Segment *last = kept ? &g_array_index(segments, Segment, kept - 1) : NULL;
    if (last && last->range.end == next.range.start && !last->arena && !next.arena) {
      next.range.start = last->range.start;
      kept--;
    }
    g_array_index(segments, Segment, kept++) = next;
  }
  g_array_set_size(segments, kept);
}

static void add_zones(Spreader *spreader, PageTally *tally) {
  HeapShape *shape = spreader->shape;
  g_autofree FreeKinds *kinds = free_kinds_by_zone(tally);
  g_autofree uint32_t *ages = g_new0(uint32_t, tally->arenas);
  shape->arenas = tally->arenas;
  share_out(spreader, tally->zones.all, kinds);
  for (guint i = tally->zones.all->len; i-- > 0;) {
    const Zone *zone = tally->zones.all->pdata[i];
    if (zone->low_water >= zone->high_water) continue;
    spread_zone(spreader, zone, kinds[i]);
    Segment segment = {.range = {zone->base + zone->low_water * shape->page,
                                 zone->base + zone->high_water * shape->page},
                       .arena = zone->arena,
                       .age = ages[zone->arena]++};
    if (segment.age == 0)
      g_array_append_val(shape->users, ((ArenaUser){zone->arena, zone->thread}));
    /* Something lies above free pages that a trim would return, so they are not the top. */
    if (zone->arena && kinds[i].above != PAGES_KEPT) segment.age = ages[zone->arena]++;
    g_array_append_val(shape->segments, segment);
  }
  join_segments(shape->segments);
}

/* pymalloc writes to every page that it hands out, and returns only whole arenas. */
static void add_pages_of_objects(Spreader *spreader, const PageTally *objects) {
  Lot free_pages = {spreader->candidates.bytes[PAGES_PYMALLOC],
                    spreader->granted.bytes[PAGES_PYMALLOC], 0};
  for (guint i = 0; i < objects->zones.all->len; i++) {
    const Zone *zone = objects->zones.all->pdata[i];
    for (uint32_t page = zone->low_water; page < zone->high_water; page++)
      if (zone->pages[page] > PAGE_VACATED ||
          (zone->pages[page] == PAGE_VACATED && draw(&free_pages)))
        add_page(spreader->shape, zone, page);
  }
  heap_shape_add_pymalloc(spreader->shape);
}

HeapShape *heap_shape_estimate(const ProcessState *state, PageTally *tally, Budget budget,
                               uint64_t time) {
  HeapShape *shape = heap_shape_new(state, time);
  CandidatePages candidates = candidates_now(tally, state);
  Spreader spreader = {shape, candidates, .granted = candidates_grant(&candidates, budget)};
  shape->ledger = estimate_ledger(&candidates, budget);
  if (tally->glibc && tally->mmap_threshold > GLIBC_FIRST_THRESHOLD)
    shape->mmap_threshold = tally->mmap_threshold;
  spreader.object_pages = tally->objects ? tally->objects->occupied : 0;
  if (!candidates.blind) add_zones(&spreader, tally);
  if (!candidates.blind && tally->objects) add_pages_of_objects(&spreader, tally->objects);
  spread_blocks(&spreader, tally);
  range_set_settle(shape->resident);
  return shape;
}
