/* Judges one heap of one process: which stacks, and which groups of stacks, keep growing. */
#ifndef HEAPLEDGER_GROWTH_GROWTH_SEARCH_H
#define HEAPLEDGER_GROWTH_GROWTH_SEARCH_H

#include "growth/growth.h"
#include "growth/trend.h"

typedef struct {
  StackId stack;
  BinId order;
  HeapId heap;
  Amount amount;
  GrowthDetail detail;
} GrowthFinding;

typedef struct {
  uint64_t min_bytes;
  bool exited;
  uint64_t sample_interval;      /* 0 if every block was recorded. */
  uint64_t start_time, end_time; /* The process was watched between these. */
  GArray *members;               /* Unless NULL, it gets the stacks (StackId) of each finding. */
} GrowthRules;

/* Returns GrowthFinding, with each stack in at most one. `bins` are as index_bare_bins() gives
 * them. There are findings if `verdict` is TREND_GROWING, and there may be if one cannot tell. */
GArray *growth_search(const Windows *windows, const GArray *bins, const Code *code,
                      GrowthRules rules, TrendVerdict *verdict);

#endif
