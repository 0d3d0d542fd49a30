/* The heap's shape at a scan. */
#include "resident/heap_shape.h"

#include "read/scan_malloc.h"
#include "resident/outside_rows.h"

#include <string.h>

enum { HEAP_HEADER_BYTES = 48 + GLIBC_SIZE_FIELD_BYTES };

typedef struct {
  HeapShape *shape;
  const ScanLayout *layout;
  const ScanMalloc *facts;
  GArray *taken; /* What is known to be no part of the heap. */
} ShapeBuilder;

/* hugetlb pages are present, but are no part of RSS. */
static void add_pages(HeapShape *shape, const ScanLayout *layout) {
  for (guint i = 0; i < layout->pages->len; i++) {
    const PageRun *run = &g_array_index(layout->pages, PageRun, i);
    const ScanMapping *mapping = ranges_find(layout->mappings, run->range.start, NULL);
    if (run->state == PAGE_SWAPPED)
      range_set_add(shape->swapped, run->range);
    else if (mapping->resident_bytes)
      range_set_add(shape->resident, run->range);
  }
}

static GArray *find_taken(const ScanLayout *layout, const HeapShape *shape) {
  GArray *taken = g_array_copy(layout->own_regions);
  for (guint i = 0; i < layout->stacks->len; i++) {
    AddressRange stack = g_array_index(layout->stacks, ScanStack, i).range;
    if (block_index_find(shape->index, stack.start) == NO_BLOCK) range_set_add(taken, stack);
  }
  LiveIterator blocks = live_blocks(shape->state->live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));)
    if (block->heap == HEAP_MMAP) range_set_add(taken, block_range(block));
  blocks = live_blocks(shape->state->live, LIVE_ALLOCATOR);
  for (const Block *block; (block = live_next(&blocks));)
    if (block_is_arena(block)) range_set_add(taken, block_range(block));
  range_set_settle(taken);
  return taken;
}

/* The program's own sbrk() cuts the main heap into pieces, of which the highest has the top. */
static void add_segment(ShapeBuilder *builder, Segment segment) {
  g_autoptr(GArray) pieces = range_set_holes(builder->taken, segment.range);
  for (guint i = pieces->len; i-- > 0; segment.age++) {
    segment.range = g_array_index(pieces, AddressRange, i);
    g_array_append_val(builder->shape->segments, segment);
  }
}

static AddressRange find_break(const ShapeBuilder *builder) {
  AddressRange range = {0};
  for (guint i = 0; i < builder->layout->mappings->len; i++) {
    const ScanMapping *mapping = &g_array_index(builder->layout->mappings, ScanMapping, i);
    if (strcmp(mapping->name, "[heap]") == 0)
      range = (AddressRange){range.start ?: mapping->range.start, mapping->range.end};
  }
  if (address_in(range, builder->facts->break_base)) range.start = builder->facts->break_base;
  return range;
}

static uint64_t top_of(const ScanMalloc *facts, uint32_t arena) {
  return arena < facts->arenas->len ? g_array_index(facts->arenas, ScanArena, arena).top : 0;
}

static void hold(HeapShape *shape, uint64_t start, uint64_t bytes, bool cached) {
  g_array_append_val(shape->held, ((HeldChunk){{start, start + bytes}, cached}));
}

/* Where brk fails, the main arena is in several pieces, of which one has the top. */
static void add_main_segment(ShapeBuilder *builder, AddressRange range) {
  uint64_t top = top_of(builder->facts, 0);
  uint32_t age = !top || address_in(range, top) ? 0 : builder->shape->segments->len + 1;
  add_segment(builder, (Segment){.range = range, .age = age, .top_chunk = top});
}

static void add_glibc_heaps(ShapeBuilder *builder) {
  const ScanMalloc *facts = builder->facts;
  add_main_segment(builder, find_break(builder));
  Segment segment = {0};
  for (guint i = 0; i < facts->heaps->len; i++) {
    const ScanHeap *heap = &g_array_index(facts->heaps, ScanHeap, i);
    if (!heap->arena) {
      add_main_segment(builder, heap->range);
      continue;
    }
    uint32_t age = heap->arena == segment.arena ? segment.age + 1 : 0;
    segment = (Segment){heap->range, heap->arena, age, .top_chunk = top_of(facts, heap->arena)};
    add_segment(builder, segment);
    const ScanArena *arena = &g_array_index(facts->arenas, ScanArena, heap->arena);
    uint64_t header = HEAP_HEADER_BYTES;
    if (address_in(heap->range, arena->address))
      header = arena->address - heap->range.start + glibc_chunk_bytes(arena->bytes) +
               GLIBC_SIZE_FIELD_BYTES;
    hold(builder->shape, heap->range.start, header, false);
  }
  builder->shape->arenas = MAX(facts->arenas->len, 1);
}

/* Whether it holds a block that cannot have a mapping of its own. */
static bool is_carved_up(const HeapShape *shape, const ScanMapping *mapping) {
  const BlockIndex *index = shape->index;
  /* An allocator that is built in may hand out an array of the program's. */
  if (mapping->flags & (MAPPING_SHARED | (shape->ledger.glibc ? MAPPING_FILE : 0))) return false;
  for (uint32_t i = block_index_first_above(index, mapping->range.start);
       block_index_start(index, i) < mapping->range.end; i++) {
    const Block *block = block_index_at(index, i);
    if (!block_is_object(block) &&
        (!shape->ledger.glibc || !starts_like_a_mapping(block, shape->page)))
      return true;
  }
  return false;
}

/* Heaps that nothing but their blocks gives away. Under glibc each is taken for an arena. */
static void add_other_heaps(ShapeBuilder *builder, GArray *heaps) {
  HeapShape *shape = builder->shape;
  for (guint i = 0; i < shape->segments->len; i++)
    range_set_add(builder->taken, g_array_index(shape->segments, Segment, i).range);
  range_set_settle(builder->taken);
  for (guint i = 0; i < builder->layout->mappings->len; i++) {
    const ScanMapping *mapping = &g_array_index(builder->layout->mappings, ScanMapping, i);
    bool is_known =
        shape->ledger.glibc && ranges_find(builder->taken, mapping->range.end - 1, NULL);
    if (!is_known && is_carved_up(shape, mapping)) range_set_add(heaps, mapping->range);
  }
  range_set_settle(heaps);
  for (guint i = 0; i < heaps->len; i++)
    add_segment(builder, (Segment){.range = g_array_index(heaps, AddressRange, i),
                                   .arena = shape->ledger.glibc ? shape->arenas++ : 0});
}

static void add_segments(ShapeBuilder *builder) {
  g_autoptr(GArray) heaps = range_set_new();
  if (builder->shape->ledger.glibc) {
    add_glibc_heaps(builder);
  } else {
    LiveIterator blocks = live_blocks(builder->shape->state->live, LIVE_ALLOCATOR);
    for (const Block *block; (block = live_next(&blocks));)
      if (!(block->flags & (BLOCK_FILE | BLOCK_SHARED))) range_set_add(heaps, block_range(block));
    range_set_add(heaps, find_break(builder));
  }
  add_other_heaps(builder, heaps);
  ranges_sort(builder->shape->segments);
}

static void add_caches(HeapShape *shape, const ScanMalloc *facts) {
  for (guint i = 0; i < facts->caches->len; i++) {
    const ScanCache *cache = &g_array_index(facts->caches, ScanCache, i);
    if (cache->cache) hold(shape, cache->cache - GLIBC_SIZE_FIELD_BYTES, cache->cache_bytes, false);
    shape->caches_known |= cache->cache != 0;
  }
  for (guint i = 0; i < facts->cached->len; i++) {
    AddressRange chunk = g_array_index(facts->cached, AddressRange, i);
    hold(shape, chunk.start, range_bytes(chunk), true);
  }
  ranges_sort(shape->held);
}

static void add_users(HeapShape *shape, const ScanMalloc *facts) {
  g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < shape->state->threads->len; i++) {
    ThreadState *thread = &g_array_index(shape->state->threads, ThreadState, i);
    g_hash_table_insert(by_tid, GUINT_TO_POINTER(thread->tid), thread);
  }
  for (guint i = 0; i < facts->caches->len; i++) {
    const ScanCache *cache = &g_array_index(facts->caches, ScanCache, i);
    const ThreadState *thread = g_hash_table_lookup(by_tid, GUINT_TO_POINTER(cache->tid));
    const Segment *home = ranges_find(shape->segments, cache->arena, NULL);
    if (thread && cache->arena)
      g_array_append_val(shape->users, ((ArenaUser){home ? home->arena : 0, thread->utid}));
  }
}

static void add_figures(HeapShape *shape, const ScanLayout *layout, const ScanMalloc *facts) {
  for (guint i = 0; i < layout->mappings->len; i++) {
    const ScanMapping *mapping = &g_array_index(layout->mappings, ScanMapping, i);
    shape->ledger.resident_bytes += mapping->resident_bytes;
    shape->ledger.swapped_bytes += mapping->swapped_bytes;
    shape->lazily_freed_bytes += mapping->lazily_freed_bytes;
    shape->huge_bytes += mapping->huge_bytes;
  }
  shape->blank_huge_bytes = MIN(facts->blank_bytes, shape->huge_bytes);
  shape->top_pad = facts->top_pad;
  if (shape->ledger.glibc && !facts->fixed_thresholds &&
      facts->mmap_threshold > GLIBC_FIRST_THRESHOLD)
    shape->mmap_threshold = facts->mmap_threshold;
}

/* A heap with no live block is known only through its arena. So the arenas must have been found,
 * and all the memory that they say they have: the main arena maps its own where brk fails. */
static bool has_whole_heap(const ShapeBuilder *builder) {
  const HeapShape *shape = builder->shape;
  if (!builder->facts->arenas->len) return !has_used_malloc(&shape->state->figures);
  uint64_t claimed = 0;
  for (guint i = 0; i < builder->facts->arenas->len; i++)
    claimed += g_array_index(builder->facts->arenas, ScanArena, i).heap_bytes;
  /* The main arena also counts what the program took with sbrk() in between. */
  AddressRange main_heap = find_break(builder);
  uint64_t found = range_bytes(main_heap);
  for (guint i = 0; i < shape->segments->len; i++) {
    AddressRange range = g_array_index(shape->segments, Segment, i).range;
    if (!address_in(main_heap, range.start)) found += range_bytes(range);
  }
  return claimed <= found + GLIBC_FIRST_THRESHOLD;
}

HeapShape *heap_shape_measure(const ProcessState *state, const Scan *scan) {
  const Process *process = state->process;
  g_autoptr(ScanLayout) layout = scan_layout_read(process->image, scan->info);
  if (!layout) return NULL;
  g_autoptr(ScanMalloc) facts = scan_malloc_read(process->image, scan->info);
  HeapShape *shape = heap_shape_new(state, scan->info->time);
  shape->ledger = (Ledger){.measured = true,
                           .glibc = uses_glibc(process),
                           .blind = is_blind(state),
                           .no_blocks = process_only_scanned(process) &&
                                        state->figures.traits & OLD_HEAP_UNKNOWN &&
                                        !figures_live_bytes(&state->figures, ON_MALLOC),
                           .live_bytes = figures_live_bytes(&state->figures, ON_MALLOC)};
  add_pages(shape, layout);
  add_figures(shape, layout, facts);

  g_autoptr(GArray) taken = find_taken(layout, shape);
  ShapeBuilder builder = {shape, layout, facts, taken};
  add_segments(&builder);
  if (shape->ledger.glibc && !has_whole_heap(&builder))
    shape->ledger.blind = shape->ledger.unknown_layout = true;
  if (shape->ledger.glibc) add_caches(shape, facts);
  if (shape->ledger.glibc) add_users(shape, facts);
  heap_shape_add_pymalloc(shape);
  bool heap_is_known = shape->ledger.glibc && !shape->ledger.blind;
  measure_outside_rows(shape, layout, heap_is_known || shape->ledger.no_blocks);
  return shape;
}
