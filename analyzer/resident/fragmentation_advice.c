#include "resident/fragmentation_advice.h"

/* A remedy is offered if it gains this share of what would make a heap unhealthy. */
enum { WORTH_DIVISOR = 2 };

static void offer(Fragmentation *report, Advice advice) {
  if (!ledger_matters(&report->occupancy->ledger, advice.bytes * WORTH_DIVISOR)) return;
  size_t place = report->advice_count++;
  for (; place && report->advice[place - 1].bytes < advice.bytes; place--)
    report->advice[place] = report->advice[place - 1];
  report->advice[place] = advice;
}

/* One arena would reuse what any thread freed, and so grow only to the busiest moment of all. */
static uint64_t gain_of_one_arena(const Occupancy *occupancy, uint64_t busiest_bytes) {
  uint64_t resident = 0;
  unsigned arenas = 0;
  for (guint i = 0; i < occupancy->arenas->len; i++) {
    const OccupancyArena *arena = &g_array_index(occupancy->arenas, OccupancyArena, i);
    uint64_t bytes = arena->is_pymalloc ? 0 : occupancy_arena_bytes(arena);
    resident += bytes;
    arenas += bytes != 0;
  }
  uint64_t gain = MIN(excess(resident, busiest_bytes), ledger_gap(&occupancy->ledger));
  return occupancy->ledger.glibc && arenas > 1 ? gain : 0;
}

static uint64_t all_pinned(const Occupancy *occupancy) {
  return occupancy->ledger.rows[LEDGER_PINNED] + occupancy->beneath_bytes +
         occupancy->beneath_cache_bytes;
}

static Occupancy *occupancy_without(const HeapShape *shape, const Site *site) {
  g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
  for (size_t i = 0; i < site->part_count; i++)
    g_hash_table_add(stacks, GUINT_TO_POINTER(site->parts[i].stack));
  return occupancy_take(shape, &(OccupancyOptions){.without = stacks});
}

/* The pages are counted again without the site, since other blocks may pin the same memory. */
static void offer_pool(Fragmentation *report, const HeapShape *shape, const Site *site) {
  const Occupancy *now = report->occupancy;
  if (!ledger_matters(&now->ledger, site->weight * WORTH_DIVISOR)) return;
  if (site_is_before_attach(site) || fragmentation_site_is_own_neighbour(report, site)) return;
  g_autoptr(Occupancy) moved = occupancy_without(shape, site);
  uint64_t unpinned = excess(now->ledger.rows[LEDGER_PINNED], moved->ledger.rows[LEDGER_PINNED]);
  uint64_t returned = excess(all_pinned(now), all_pinned(moved));
  if (fragmentation_site_facts(report, site).pinned_in_pymalloc > site->weight / 2) {
    offer(report, (Advice){ADVICE_UNMIX, returned, site, false});
    return;
  }
  bool needs_trim = now->ledger.glibc && returned < unpinned / 2;
  offer(report, (Advice){ADVICE_POOL, needs_trim ? unpinned : returned, site, needs_trim});
}

void fragmentation_advise(Fragmentation *report, const HeapShape *shape, uint64_t busiest_bytes) {
  const Occupancy *occupancy = report->occupancy;
  offer(report, (Advice){ADVICE_NO_HUGE_PAGES, .bytes = occupancy->blank_huge_bytes});
  if (occupancy->ledger.blind || ledger_is_healthy(&occupancy->ledger)) return;
  offer(report, (Advice){ADVICE_TRIM, .bytes = occupancy->ledger.rows[LEDGER_TRIMMABLE]});
  offer(report, (Advice){ADVICE_MMAP_THRESHOLD, .bytes = occupancy->threshold_bytes});
  offer(report, (Advice){ADVICE_ARENA_MAX, .bytes = gain_of_one_arena(occupancy, busiest_bytes)});
  if (report->pinning.count) offer_pool(report, shape, &report->pinning.sites[0]);
}
