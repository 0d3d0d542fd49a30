#include "tables/run_bounds.h"

enum { FANOUT_LOG2 = 5, FANOUT = 1 << FANOUT_LOG2, TIERS = 6 };

/* Both are NULL for a run of NULLs. */
typedef struct {
  Column lows, highs;
} Tier;

struct RunBounds {
  Tier tiers[TIERS];
};

static unsigned run_log2(unsigned tier) { return FANOUT_LOG2 * (tier + 1); }

static void summarize(Tier *tier, const Column *lows, const Column *highs, uint64_t count) {
  for (uint64_t first = 0; first < count; first += FANOUT) {
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;
    for (uint64_t i = first; i < first + FANOUT; i++) {
      if (column_get(lows, i) == STORED_NULL) continue;
      low = MIN(low, integer_of(column_get(lows, i)));
      high = MAX(high, integer_of(column_get(highs, i)));
    }
    if (low > high) continue;
    column_set(&tier->lows, first / FANOUT, stored_integer(low));
    column_set(&tier->highs, first / FANOUT, stored_integer(high));
  }
}

RunBounds *run_bounds_new(const Table *table, size_t column) {
  RunBounds *bounds = g_new(RunBounds, 1);
  const Column *lows = &table->columns[column];
  const Column *highs = lows;
  uint64_t count = table->rows;
  for (Tier *tier = bounds->tiers; tier < bounds->tiers + TIERS; tier++) {
    tier->lows = tier->highs = (Column){.failure = lows->failure};
    summarize(tier, lows, highs, count);
    lows = &tier->lows;
    highs = &tier->highs;
    count = (count + FANOUT - 1) / FANOUT;
  }
  return bounds;
}

void run_bounds_free(RunBounds *bounds) {
  for (unsigned tier = 0; tier < TIERS; tier++) {
    column_clear(&bounds->tiers[tier].lows);
    column_clear(&bounds->tiers[tier].highs);
  }
  g_free(bounds);
}

static bool may_hold(const Tier *tier, uint64_t run, int64_t low, int64_t high) {
  Stored least = column_get(&tier->lows, run);
  return least != STORED_NULL && integer_of(least) <= high &&
         integer_of(column_get(&tier->highs, run)) >= low;
}

uint64_t run_bounds_skip(const RunBounds *bounds, uint64_t row, int64_t low, int64_t high) {
  uint64_t end = row;
  for (unsigned tier = 0; tier < TIERS; tier++) {
    uint64_t run = row >> run_log2(tier);
    if (may_hold(&bounds->tiers[tier], run, low, high)) break;
    end = (run + 1) << run_log2(tier);
  }
  return end;
}
