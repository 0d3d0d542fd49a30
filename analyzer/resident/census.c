#include "resident/census.h"

#include "base/order.h"
#include "index/seek.h"
#include "resident/heap_walk.h"

#include <string.h>

static GArray *new_array(size_t element_bytes) {
  return g_array_new(FALSE, TRUE, (guint)element_bytes);
}

static void clear_arena(void *arena) { g_array_unref(((CensusArena *)arena)->threads); }

static GArray *list_arenas(const HeapShape *shape) {
  GArray *arenas = new_array(sizeof(CensusArena));
  g_array_set_clear_func(arenas, clear_arena);
  while (arenas->len < shape->arenas)
    g_array_append_val(arenas, ((CensusArena){.threads = new_array(sizeof(Utid))}));
  for (guint i = 0; i < shape->users->len; i++) {
    const ArenaUser *user = &g_array_index(shape->users, ArenaUser, i);
    g_array_append_val(g_array_index(arenas, CensusArena, user->arena).threads, user->thread);
  }
  return arenas;
}

static Census *census_new(const HeapShape *shape) {
  Census *census = g_new0(Census, 1);
  census->ledger = shape->ledger;
  memset(census->ledger.rows, 0, LEDGER_HEAP_ROWS * sizeof(uint64_t));
  census->ledger.untouched_bytes = 0;
  census->map = page_map_over(shape->segments, shape->resident);
  census->sites = new_array(sizeof(CensusSite));
  census->categories = new_array(sizeof(CensusCategory));
  census->pools = new_array(sizeof(CensusPool));
  census->arenas = list_arenas(shape);
  census->caches_known = shape->caches_known;
  census->mmap_threshold = shape->mmap_threshold;
  census->lazily_freed_bytes = shape->lazily_freed_bytes;
  census->huge_bytes = shape->huge_bytes;
  census->blank_huge_bytes = shape->blank_huge_bytes;
  return census;
}

static CensusPool *pool_of(Census *census, HeapId heap) {
  guint place = heap - HEAP_FIRST_DECLARED;
  if (place >= census->pools->len) g_array_set_size(census->pools, place + 1);
  CensusPool *pool = &g_array_index(census->pools, CensusPool, place);
  pool->heap = heap;
  return pool;
}

static void add_backing(Census *census, const HeapShape *shape, const Block *block) {
  HeapId heap = live_backed_pool(shape->state->live, block);
  if (heap < HEAP_FIRST_DECLARED) return;
  pool_of(census, heap)->backing_bytes += block->size;
  pool_of(census, heap)->resident_bytes += range_set_bytes_in(shape->resident, block_range(block));
}

static void add_other_heaps(Census *census, const HeapShape *shape, CensusSites *sites) {
  LiveIterator blocks = live_blocks(shape->state->live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));) {
    if (block->flags & BLOCK_BACKING) add_backing(census, shape, block);
    if (block->heap == HEAP_MALLOC || block->flags & BLOCK_FILE) continue;
    census_sites_add(sites, block, range_set_bytes_in(shape->resident, block_range(block)), 0);
    if (block->heap >= HEAP_FIRST_DECLARED)
      amount_add(&pool_of(census, block->heap)->amount, block_amount(shape->state->process, block));
  }
}

/* So far the unsplit row has the whole heap, and the live row what the known blocks stand for. */
static void split_off_live(uint64_t *rows) {
  rows[LEDGER_LIVE] = MIN(rows[LEDGER_LIVE], rows[LEDGER_UNSPLIT]);
  rows[LEDGER_UNSPLIT] -= rows[LEDGER_LIVE];
}

static void settle_blind_rows(Census *census, const HeapShape *shape) {
  split_off_live(census->ledger.rows);
  for (guint i = 0; i < census->arenas->len; i++)
    split_off_live(g_array_index(census->arenas, CensusArena, i).rows);
  g_array_set_size(census->map.strips, 0);
  if (!census->ledger.measured) census->ledger = shape->ledger;
}

/* Ids depend on what earlier reports have met, so names decide between equals. */
static int compare_categories(const void *left, const void *right, void *analysis) {
  const CensusCategory *a = left, *b = right;
  return ORDER_OF(b->resident_bytes, a->resident_bytes)
             ?: category_compare(((Analysis *)analysis)->categories, a->id, b->id);
}

static int compare_pools(const void *left, const void *right, void *analysis) {
  const CensusPool *a = left, *b = right;
  return ORDER_OF(b->resident_bytes, a->resident_bytes)
             ?: strcmp(analysis_heap(analysis, a->heap)->name,
                       analysis_heap(analysis, b->heap)->name);
}

/* Drops the elements that are all zeros, and sorts the rest. */
static void rank(GArray *table, GCompareDataFunc compare, Analysis *analysis) {
  static const char zeros[MAX(sizeof(CensusCategory), sizeof(CensusPool))];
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

Census *census_take(const HeapShape *shape, const CensusOptions *options) {
  Census *census = census_new(shape);
  g_autoptr(CensusSites) sites =
      options->neighbours ? census_sites_new(census, shape, options) : NULL;
  walk_heap(census, shape, options, sites);
  if (sites) add_other_heaps(census, shape, sites);
  if (census->ledger.blind) settle_blind_rows(census, shape);
  rank(census->categories, compare_categories, shape->state->analysis);
  rank(census->pools, compare_pools, shape->state->analysis);
  ledger_balance(&census->ledger);
  warn_of_overclaim(shape->state->analysis, shape->state->process, &census->ledger);
  return census;
}

static void archive_ledger(void *ledger, Archive *archive) { ARCHIVE(archive, *(Ledger *)ledger); }

bool census_scan_ledger(Analysis *analysis, const Process *process, unsigned number,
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
  g_autoptr(Census) census = census_take(shape, &(CensusOptions){0});
  *ledger = census->ledger;
  index_remember(analysis, process, memo, archive_ledger, ledger);
  return true;
}

void census_free(Census *census) {
  if (!census) return;
  page_map_clear(&census->map);
  GArray *arrays[] = {census->sites, census->categories, census->arenas, census->pools};
  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_array_unref(arrays[i]);
  g_free(census);
}
