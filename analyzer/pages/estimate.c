#include "pages/estimate.h"

typedef struct {
  bool held;          /* A newer zone has a live block. */
  uint64_t top_bytes; /* Free pages above its last live block. */
} ArenaState;

static uint64_t bytes_above_ceiling(const Zone *zone) {
  uint32_t free_pages = zone->touched - zone->occupied;
  return MIN(excess(zone->high_water, zone->ceiling), free_pages) * PAGE;
}

/* glibc returns a top once it passes twice the mmap threshold, and any later heap that is empty. If
 * such a top is still there, a chunk in tcache lies above it, and a trim would return it. */
static Claim top_claim(const PageTally *tally, const Zone *zone, const ArenaState *arena) {
  bool raised = tally->mmap_threshold > GLIBC_FIRST_THRESHOLD;
  bool sure = arena->top_bytes <= (raised ? 2 * tally->mmap_threshold : GLIBC_FIRST_THRESHOLD);
  if (!sure) return CLAIM_DOUBTFUL_TRIMMABLE;
  return zone->arena == 0 ? CLAIM_TRIMMABLE : CLAIM_KEPT;
}

ZoneClaims *claims_by_zone(PageTally *tally) {
  const GPtrArray *zones = tally->zones.all;
  ZoneClaims *claims = g_new0(ZoneClaims, zones->len + 1);
  g_autofree ArenaState *arenas = g_new0(ArenaState, tally->arenas);
  for (guint i = zones->len; i-- > 0;) {
    Zone *zone = zones->pdata[i];
    ArenaState *arena = &arenas[zone->arena];
    zone_settle_ceiling(zone);
    if (arena->held)
      claims[i].above = CLAIM_TRIMMABLE;
    else
      arena->top_bytes += bytes_above_ceiling(zone);
    arena->held |= zone->occupied != 0;
  }
  for (guint i = 0; i < zones->len; i++) {
    const Zone *zone = zones->pdata[i];
    claims[i].below = CLAIM_TRIMMABLE;
    if (claims[i].above != CLAIM_TRIMMABLE)
      claims[i].above = top_claim(tally, zone, &arenas[zone->arena]);
    if (!tally->glibc) claims[i] = (ZoneClaims){CLAIM_DOUBTFUL_KEPT, CLAIM_DOUBTFUL_KEPT};
  }
  return claims;
}

Claims claims_now(PageTally *tally, const ProcessState *state) {
  Claims claims = {.glibc = tally->glibc, .blind = is_blind(state)};
  claims.bytes[CLAIM_MAPPINGS] = tally->mapping_bytes;
  if (claims.blind) {
    claims.bytes[CLAIM_DIRECT] = figures_live_bytes(&state->figures, ON_MALLOC);
    return claims;
  }
  claims.requested = tally->requested;
  claims.footprint = tally->footprint;
  claims.bytes[CLAIM_OCCUPIED] = tally->occupied * PAGE;
  claims.bytes[CLAIM_DIRECT] = tally->direct_bytes;
  g_autofree ZoneClaims *by_zone = claims_by_zone(tally);
  for (guint i = 0; i < tally->zones.all->len; i++) {
    const Zone *zone = tally->zones.all->pdata[i];
    uint64_t above = bytes_above_ceiling(zone);
    claims.bytes[by_zone[i].above] += above;
    claims.bytes[by_zone[i].below] += (uint64_t)(zone->touched - zone->occupied) * PAGE - above;
  }
  claims.occupied_unproven = MIN(tally->occupied_unproven, tally->occupied) * PAGE;
  claims.free_unproven =
      MIN(excess(tally->unproven, tally->occupied_unproven) * PAGE, claims.bytes[CLAIM_TRIMMABLE]);
  return claims;
}

static uint64_t anonymous_bytes(Budget budget) {
  return excess(budget.resident_bytes, budget.file_bytes);
}

void budget_learn(Budget *budget, const Claims *claims) {
  uint64_t unclaimed = anonymous_bytes(*budget);
  for (Claim claim = 0; claim < CLAIM_COUNT; claim++)
    unclaimed = excess(unclaimed, claims->bytes[claim]);
  bool sure = !claims->bytes[CLAIM_DOUBTFUL_TRIMMABLE] && !claims->bytes[CLAIM_DOUBTFUL_KEPT];
  if (unclaimed > budget->outside_bytes || (unclaimed && sure)) budget->outside_bytes = unclaimed;
}

/* If the heap alone claims more than there is, the insides of its large blocks were not touched. */
static void drop_unproven(Claims *claims, uint64_t resident) {
  uint64_t *bytes = claims->bytes;
  uint64_t unproven = claims->occupied_unproven + claims->free_unproven;
  uint64_t missing =
      excess(bytes[CLAIM_OCCUPIED] + bytes[CLAIM_TRIMMABLE] + bytes[CLAIM_KEPT], resident);
  double share = (double)MIN(missing, unproven) / (double)MAX(unproven, 1);
  bytes[CLAIM_OCCUPIED] -= (uint64_t)(share * (double)claims->occupied_unproven);
  bytes[CLAIM_TRIMMABLE] -= (uint64_t)(share * (double)claims->free_unproven);
}

Claims claims_grant(const Claims *claims, Budget budget) {
  Claims granted = *claims;
  uint64_t left = anonymous_bytes(budget);
  drop_unproven(&granted, left);
  for (Claim claim = 0; claim < CLAIM_COUNT; claim++) {
    if (claim == CLAIM_DOUBTFUL_TRIMMABLE) left = excess(left, budget.outside_bytes);
    granted.bytes[claim] = MIN(granted.bytes[claim], left);
    left -= granted.bytes[claim];
  }
  return granted;
}

static void split_occupied_pages(Ledger *ledger, const Claims *claims, uint64_t resident) {
  uint64_t pages = claims->bytes[CLAIM_OCCUPIED];
  uint64_t proven = pages - claims->occupied_unproven;
  double share = resident < proven ? (double)resident / (double)proven : 1;
  uint64_t used = MIN(claims->footprint, pages);
  uint64_t pinned = (uint64_t)((double)(pages - used) * share);
  uint64_t overhead = (uint64_t)((double)excess(used, claims->requested) * share);
  ledger->rows[LEDGER_LIVE] += excess(resident, pinned + overhead);
  ledger->rows[LEDGER_OVERHEAD] = overhead;
  ledger->rows[LEDGER_PINNED] = pinned;
}

Ledger estimate_ledger(const Claims *claims, Budget budget) {
  Claims granted = claims_grant(claims, budget);
  const uint64_t *bytes = granted.bytes;
  Ledger ledger = {
      .resident_bytes = budget.resident_bytes,
      .rows = {[LEDGER_LIVE] = bytes[CLAIM_DIRECT],
               [LEDGER_TRIMMABLE] = bytes[CLAIM_TRIMMABLE] + bytes[CLAIM_DOUBTFUL_TRIMMABLE],
               [LEDGER_KEPT] = bytes[CLAIM_KEPT] + bytes[CLAIM_DOUBTFUL_KEPT],
               [LEDGER_MAPPINGS] = bytes[CLAIM_MAPPINGS],
               [LEDGER_FILES] = budget.file_bytes},
      .glibc = claims->glibc,
      .blind = claims->blind,
      .live_bytes = claims->requested + claims->bytes[CLAIM_DIRECT],
  };
  split_occupied_pages(&ledger, claims, bytes[CLAIM_OCCUPIED]);
  ledger_balance(&ledger);
  ledger.untouched_bytes = excess(ledger.live_bytes, ledger.rows[LEDGER_LIVE]);
  return ledger;
}
