/* What one heap of one process grew by. The index remembers it. */
#ifndef HEAPLEDGER_GROWTH_HEAP_TREND_H
#define HEAPLEDGER_GROWTH_HEAP_TREND_H

#include "growth/growth_search.h"

enum {
  GROWTH_MIN_BYTES = 4096,
  GROWTH_HEAP_PART = 10, /* Less than this fraction of a heap's peak is no cause for alarm. */
};

typedef struct {
  Amount grown;
  double bytes_per_second;
  TrendVerdict verdict;
  uint64_t at_stake;    /* If one cannot tell: about how much it may have grown by. */
  uint64_t piled_bytes; /* What it kept of many blocks that the verdict does not cover. */
} HeapTrend;

/* Of the filter's blocks or, with no filter, of that kind of heap. Returns GrowthFinding, and adds
 * their stacks to `all_members`. */
GArray *heap_trend_find(Analysis *analysis, const Process *process, HeapKind kind, Point until,
                        HeapTrend *trend, GArray *all_members);

#endif
