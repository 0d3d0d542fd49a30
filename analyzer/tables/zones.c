#include "tables/zones.h"

enum { FANOUT_LOG2 = 5, FANOUT = 1 << FANOUT_LOG2, LEVELS = 6 };

/* Both are NULL for a run of NULLs. */
typedef struct {
  Column lows, highs;
} Level;

struct Zones {
  Level levels[LEVELS];
};

static unsigned run_log2(unsigned level) { return FANOUT_LOG2 * (level + 1); }

static void summarize(Level *level, const Column *lows, const Column *highs, uint64_t count) {
  for (uint64_t first = 0; first < count; first += FANOUT) {
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;
    for (uint64_t i = first; i < first + FANOUT; i++) {
      if (column_get(lows, i) == STORED_NULL) continue;
      low = MIN(low, integer_of(column_get(lows, i)));
      high = MAX(high, integer_of(column_get(highs, i)));
    }
    if (low > high) continue;
    column_set(&level->lows, first / FANOUT, stored_integer(low));
    column_set(&level->highs, first / FANOUT, stored_integer(high));
  }
}

Zones *zones_new(const Table *table, size_t column) {
  Zones *zones = g_new(Zones, 1);
  const Column *lows = &table->columns[column];
  const Column *highs = lows;
  uint64_t count = table->rows;
  for (Level *level = zones->levels; level < zones->levels + LEVELS; level++) {
    level->lows = level->highs = (Column){.failure = lows->failure};
    summarize(level, lows, highs, count);
    lows = &level->lows;
    highs = &level->highs;
    count = (count + FANOUT - 1) / FANOUT;
  }
  return zones;
}

void zones_free(Zones *zones) {
  for (unsigned level = 0; level < LEVELS; level++) {
    column_clear(&zones->levels[level].lows);
    column_clear(&zones->levels[level].highs);
  }
  g_free(zones);
}

static bool may_hold(const Level *level, uint64_t run, int64_t low, int64_t high) {
  Stored least = column_get(&level->lows, run);
  return least != STORED_NULL && integer_of(least) <= high &&
         integer_of(column_get(&level->highs, run)) >= low;
}

uint64_t zones_skip(const Zones *zones, uint64_t row, int64_t low, int64_t high) {
  uint64_t end = row;
  for (unsigned level = 0; level < LEVELS; level++) {
    uint64_t run = row >> run_log2(level);
    if (may_hold(&zones->levels[level], run, low, high)) break;
    end = (run + 1) << run_log2(level);
  }
  return end;
}
