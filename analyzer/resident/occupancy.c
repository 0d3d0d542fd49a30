#include "resident/occupancy.h"

#include "base/order.h"
#include "index/seek.h"
#include "resident/heap_walk.h"

#include <string.h>

static GArray *new_array(size_t element_bytes) {
  return g_array_new(FALSE, TRUE, (guint)element_bytes);
}

static void clear_arena(void *arena) { g_array_unref(((OccupancyArena *)arena)->threads); }

static GArray *list_arenas(const HeapShape *shape) {
  GArray *arenas = new_array(sizeof(OccupancyArena));
  g_array_set_clear_func(arenas, clear_arena);
  while (arenas->len < shape->arenas)
    g_array_append_val(arenas, ((OccupancyArena){.threads = new_array(sizeof(Utid))}));
  g_array_index(arenas, OccupancyArena, arenas->len - 1).is_pymalloc = shape->has_pymalloc;
  for (guint i = 0; i < shape->users->len; i++) {
    const ArenaUser *user = &g_array_index(shape->users, ArenaUser, i);
    g_array_append_val(g_array_index(arenas, OccupancyArena, user->arena).threads, user->thread);
  }
  return arenas;
}

static Occupancy *occupancy_new(const HeapShape *shape) {
  Occupancy *occupancy = g_new0(Occupancy, 1);
  occupancy->ledger = shape->ledger;
  memset(occupancy->ledger.rows, 0, LEDGER_HEAP_ROWS * sizeof(uint64_t));
  occupancy->ledger.untouched_bytes = 0;
  occupancy->map = page_map_over(shape->segments, shape->resident, shape->page);
  occupancy->sites = new_array(sizeof(OccupancySite));
  occupancy->categories = new_array(sizeof(OccupancyCategory));
  occupancy->pools = new_array(sizeof(OccupancyPool));
  occupancy->arenas = list_arenas(shape);
  occupancy->caches_known = shape->caches_known;
  occupancy->mmap_threshold = shape->mmap_threshold;
  occupancy->lazily_freed_bytes = shape->lazily_freed_bytes;
  occupancy->huge_bytes = shape->huge_bytes;
  occupancy->blank_huge_bytes = shape->blank_huge_bytes;
  return occupancy;
}

static OccupancyPool *pool_of(Occupancy *occupancy, HeapId heap) {
  guint place = heap - HEAP_FIRST_DECLARED;
  if (place >= occupancy->pools->len) g_array_set_size(occupancy->pools, place + 1);
  OccupancyPool *pool = &g_array_index(occupancy->pools, OccupancyPool, place);
  pool->heap = heap;
  return pool;
}

static void add_backing(Occupancy *occupancy, const HeapShape *shape, const Block *block) {
  HeapId heap = live_backed_pool(shape->state->live, block);
  if (heap < HEAP_FIRST_DECLARED) return;
  pool_of(occupancy, heap)->backing_bytes += block->size;
  pool_of(occupancy, heap)->resident_bytes +=
      range_set_bytes_in(shape->resident, block_range(block));
}

static void add_other_heaps(Occupancy *occupancy, const HeapShape *shape, OccupancySites *sites) {
  LiveIterator blocks = live_blocks(shape->state->live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));) {
    if (block->flags & BLOCK_BACKING) add_backing(occupancy, shape, block);
    if (block->heap == HEAP_MALLOC || block->flags & BLOCK_FILE) continue;
    occupancy_sites_add(sites, block, range_set_bytes_in(shape->resident, block_range(block)), 0);
    if (block->heap >= HEAP_FIRST_DECLARED)
      amount_add(&pool_of(occupancy, block->heap)->amount,
                 block_amount(shape->state->process, block));
  }
}

/* So far the unsplit row has the whole heap, and the live row what the known blocks stand for. */
static void split_off_live(uint64_t *rows) {
  rows[LEDGER_LIVE] = MIN(rows[LEDGER_LIVE], rows[LEDGER_UNSPLIT]);
  rows[LEDGER_UNSPLIT] -= rows[LEDGER_LIVE];
}

static void settle_blind_rows(Occupancy *occupancy, const HeapShape *shape) {
  uint64_t *rows = occupancy->ledger.rows;
  split_off_live(rows);
  if (occupancy->ledger.no_blocks) {
    rows[LEDGER_UNSPLIT] += rows[LEDGER_MAPPINGS];
    rows[LEDGER_MAPPINGS] = 0;
  }
  for (guint i = 0; i < occupancy->arenas->len; i++)
    split_off_live(g_array_index(occupancy->arenas, OccupancyArena, i).rows);
  g_array_set_size(occupancy->map.strips, 0);
  if (!occupancy->ledger.measured) occupancy->ledger = shape->ledger;
}

/* Ids depend on what earlier reports have met, so names decide between equals. */
static int compare_categories(const void *left, const void *right, void *analysis) {
  const OccupancyCategory *a = left, *b = right;
  return ORDER_OF(b->resident_bytes, a->resident_bytes)
             ?: category_compare(((Analysis *)analysis)->categories, a->id, b->id);
}

static int compare_pools(const void *left, const void *right, void *analysis) {
  const OccupancyPool *a = left, *b = right;
  return ORDER_OF(b->resident_bytes, a->resident_bytes)
             ?: strcmp(analysis_heap(analysis, a->heap)->name,
                       analysis_heap(analysis, b->heap)->name);
}

/* Drops the elements that are all zeros, and sorts the rest. */
static void rank(GArray *table, GCompareDataFunc compare, Analysis *analysis) {
  static const char zeros[MAX(sizeof(OccupancyCategory), sizeof(OccupancyPool))];
  guint bytes = g_array_get_element_size(table);
  for (guint i = table->len; i-- > 0;)
    if (memcmp(table->data + (size_t)i * bytes, zeros, bytes) == 0)
      g_array_remove_index_fast(table, i);
  g_array_sort_with_data(table, compare, analysis);
}

static void warn_of_overclaim(Analysis *analysis, const Process *process, const Ledger *ledger) {
  if (!ledger->overclaimed_bytes) return;
  warnings_add(analysis->warnings,
               "The ledger of %s counts %s more than was resident at its scan. That is a fault in "
               "heapledger, or damage to the trace.",
               process_title(process).text, format_bytes(ledger->overclaimed_bytes).text);
}

Occupancy *occupancy_take(const HeapShape *shape, const OccupancyOptions *options) {
  Occupancy *occupancy = occupancy_new(shape);
  g_autoptr(OccupancySites) sites =
      options->neighbours ? occupancy_sites_new(occupancy, shape, options) : NULL;
  walk_heap(occupancy, shape, options, sites);
  if (sites) add_other_heaps(occupancy, shape, sites);
  if (occupancy->ledger.blind) settle_blind_rows(occupancy, shape);
  rank(occupancy->categories, compare_categories, shape->state->analysis);
  rank(occupancy->pools, compare_pools, shape->state->analysis);
  ledger_balance(&occupancy->ledger);
  warn_of_overclaim(shape->state->analysis, shape->state->process, &occupancy->ledger);
  return occupancy;
}

static void archive_ledger(void *ledger, Archive *archive) { ARCHIVE(archive, *(Ledger *)ledger); }

bool occupancy_scan_ledger(Analysis *analysis, const Process *process, unsigned number,
                           Ledger *ledger) {
  Memo memo = {.topic = "ledger"};
  Ledger known;
  if (!index_scan_point(analysis, process, number, &memo.about)) return false;
  if (index_recall(analysis, process, memo, archive_ledger, &known)) {
    *ledger = known;
    warn_of_overclaim(analysis, process, ledger);
    return true;
  }
  Scan scan = process_scan(process, number);
  g_autoptr(HeapShape) shape = heap_shape_measure(index_seek(analysis, process, memo.about), &scan);
  if (!shape) return false;
  g_autoptr(Occupancy) occupancy = occupancy_take(shape, &(OccupancyOptions){0});
  *ledger = occupancy->ledger;
  index_remember(analysis, process, memo, archive_ledger, ledger);
  return true;
}

void occupancy_free(Occupancy *occupancy) {
  if (!occupancy) return;
  page_map_clear(&occupancy->map);
  GArray *arrays[] = {occupancy->sites, occupancy->categories, occupancy->arenas, occupancy->pools};
  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_array_unref(arrays[i]);
  g_free(occupancy);
}
