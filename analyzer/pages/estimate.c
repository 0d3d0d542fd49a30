#include "pages/estimate.h"

typedef struct {
  bool held;          /* A newer zone has a live block. */
  uint64_t top_bytes; /* Free pages above its last live block. */
} ArenaState;

static uint64_t bytes_above_ceiling(const PageTally *tally, const Zone *zone) {
  uint32_t free_pages = zone->touched - zone->occupied;
  return MIN(excess(zone->high_water, zone->ceiling), free_pages) * tally->page;
}

/* glibc returns a top once it passes twice the mmap threshold, and any later heap that is empty. If
 * such a top is still there, a chunk in tcache lies above it, and a trim would return it. */
static PageKind kind_of_top(const PageTally *tally, const Zone *zone, const ArenaState *arena) {
  bool raised = tally->mmap_threshold > GLIBC_FIRST_THRESHOLD;
  bool sure = arena->top_bytes <= (raised ? 2 * tally->mmap_threshold : GLIBC_FIRST_THRESHOLD);
  if (!sure) return PAGES_DOUBTFUL_TRIMMABLE;
  return zone->arena == 0 ? PAGES_TRIMMABLE : PAGES_KEPT;
}

FreeKinds *free_kinds_by_zone(PageTally *tally) {
  const GPtrArray *zones = tally->zones.all;
  FreeKinds *kinds = g_new0(FreeKinds, zones->len + 1);
  g_autofree ArenaState *arenas = g_new0(ArenaState, tally->arenas);
  for (guint i = zones->len; i-- > 0;) {
    Zone *zone = zones->pdata[i];
    ArenaState *arena = &arenas[zone->arena];
    zone_settle_ceiling(zone);
    if (arena->held)
      kinds[i].above = PAGES_TRIMMABLE;
    else
      arena->top_bytes += bytes_above_ceiling(tally, zone);
    arena->held |= zone->occupied != 0;
  }
  for (guint i = 0; i < zones->len; i++) {
    const Zone *zone = zones->pdata[i];
    kinds[i].below = PAGES_TRIMMABLE;
    if (kinds[i].above != PAGES_TRIMMABLE)
      kinds[i].above = kind_of_top(tally, zone, &arenas[zone->arena]);
    if (!tally->glibc) kinds[i] = (FreeKinds){PAGES_DOUBTFUL_KEPT, PAGES_DOUBTFUL_KEPT};
  }
  return kinds;
}

static void add_objects(CandidatePages *candidates, const PageTally *objects) {
  candidates->requested += objects->requested;
  candidates->footprint += objects->footprint;
  candidates->bytes[PAGES_OCCUPIED] += objects->occupied * objects->page;
  for (guint i = 0; i < objects->zones.all->len; i++) {
    const Zone *zone = objects->zones.all->pdata[i];
    candidates->bytes[PAGES_PYMALLOC] += (uint64_t)(zone->touched - zone->occupied) * objects->page;
  }
}

CandidatePages candidates_now(PageTally *tally, const ProcessState *state) {
  CandidatePages candidates = {.glibc = tally->glibc, .blind = is_blind(state)};
  candidates.bytes[PAGES_MAPPINGS] = tally->mapping_bytes;
  candidates.go_bytes = tally->go_bytes;
  if (candidates.blind) {
    candidates.bytes[PAGES_DIRECT] = figures_live_bytes(&state->figures, ON_MALLOC);
    return candidates;
  }
  candidates.requested = tally->requested;
  candidates.footprint = tally->footprint;
  candidates.bytes[PAGES_OCCUPIED] = tally->occupied * tally->page;
  candidates.bytes[PAGES_DIRECT] = tally->direct_bytes;
  g_autofree FreeKinds *by_zone = free_kinds_by_zone(tally);
  for (guint i = 0; i < tally->zones.all->len; i++) {
    const Zone *zone = tally->zones.all->pdata[i];
    uint64_t above = bytes_above_ceiling(tally, zone);
    candidates.bytes[by_zone[i].above] += above;
    candidates.bytes[by_zone[i].below] += (zone->touched - zone->occupied) * tally->page - above;
  }
  candidates.occupied_unproven = MIN(tally->occupied_unproven, tally->occupied) * tally->page;
  candidates.free_unproven = MIN(excess(tally->unproven, tally->occupied_unproven) * tally->page,
                                 candidates.bytes[PAGES_TRIMMABLE]);
  if (tally->objects) add_objects(&candidates, tally->objects);
  return candidates;
}

static uint64_t anonymous_bytes(Budget budget) {
  return excess(budget.resident_bytes, budget.file_bytes);
}

void budget_learn(Budget *budget, const CandidatePages *candidates) {
  uint64_t outside = anonymous_bytes(*budget);
  for (PageKind kind = 0; kind < PAGE_KINDS; kind++)
    outside = excess(outside, candidates->bytes[kind]);
  bool sure =
      !candidates->bytes[PAGES_DOUBTFUL_TRIMMABLE] && !candidates->bytes[PAGES_DOUBTFUL_KEPT];
  if (outside > budget->outside_bytes || (outside && sure)) budget->outside_bytes = outside;
}

/* If the heap alone is more than there is, the insides of its large blocks were not touched. */
static void drop_unproven(CandidatePages *candidates, uint64_t resident) {
  uint64_t *bytes = candidates->bytes;
  uint64_t unproven = candidates->occupied_unproven + candidates->free_unproven;
  uint64_t missing =
      excess(bytes[PAGES_OCCUPIED] + bytes[PAGES_TRIMMABLE] + bytes[PAGES_KEPT], resident);
  double share = (double)MIN(missing, unproven) / (double)MAX(unproven, 1);
  bytes[PAGES_OCCUPIED] -= (uint64_t)(share * (double)candidates->occupied_unproven);
  bytes[PAGES_TRIMMABLE] -= (uint64_t)(share * (double)candidates->free_unproven);
}

CandidatePages candidates_grant(const CandidatePages *candidates, Budget budget) {
  CandidatePages granted = *candidates;
  uint64_t left = anonymous_bytes(budget);
  drop_unproven(&granted, left);
  for (PageKind kind = 0; kind < PAGE_KINDS; kind++) {
    if (kind == PAGES_DOUBTFUL_TRIMMABLE) left = excess(left, budget.outside_bytes);
    granted.bytes[kind] = MIN(granted.bytes[kind], left);
    left -= granted.bytes[kind];
  }
  return granted;
}

static void split_occupied_pages(Ledger *ledger, const CandidatePages *candidates,
                                 uint64_t resident) {
  uint64_t pages = candidates->bytes[PAGES_OCCUPIED];
  uint64_t proven = pages - candidates->occupied_unproven;
  double share = resident < proven ? (double)resident / (double)proven : 1;
  uint64_t used = MIN(candidates->footprint, pages);
  uint64_t pinned = (uint64_t)((double)(pages - used) * share);
  uint64_t overhead = (uint64_t)((double)excess(used, candidates->requested) * share);
  ledger->rows[LEDGER_LIVE] += excess(resident, pinned + overhead);
  ledger->rows[LEDGER_OVERHEAD] = overhead;
  ledger->rows[LEDGER_PINNED] = pinned;
}

Ledger estimate_ledger(const CandidatePages *candidates, Budget budget) {
  CandidatePages granted = candidates_grant(candidates, budget);
  const uint64_t *bytes = granted.bytes;
  double go_share =
      (double)candidates->go_bytes / (double)MAX(candidates->bytes[PAGES_MAPPINGS], 1);
  uint64_t go_bytes = (uint64_t)((double)MIN(bytes[PAGES_MAPPINGS], INT64_MAX) * MIN(go_share, 1));
  Ledger ledger = {
      .resident_bytes = budget.resident_bytes,
      .rows = {[LEDGER_LIVE] = bytes[PAGES_DIRECT],
               [LEDGER_TRIMMABLE] = bytes[PAGES_TRIMMABLE] + bytes[PAGES_DOUBTFUL_TRIMMABLE],
               [LEDGER_PYMALLOC] = bytes[PAGES_PYMALLOC],
               [LEDGER_KEPT] = bytes[PAGES_KEPT] + bytes[PAGES_DOUBTFUL_KEPT],
               [LEDGER_MAPPINGS] = excess(bytes[PAGES_MAPPINGS], go_bytes),
               [LEDGER_GO_HEAP] = go_bytes,
               [LEDGER_FILES] = budget.file_bytes},
      .glibc = candidates->glibc,
      .blind = candidates->blind,
      .live_bytes = candidates->requested + candidates->bytes[PAGES_DIRECT],
  };
  split_occupied_pages(&ledger, candidates, bytes[PAGES_OCCUPIED]);
  ledger_balance(&ledger);
  ledger.untouched_bytes = excess(ledger.live_bytes, ledger.rows[LEDGER_LIVE]);
  return ledger;
}
