/* What the blocks that pass the filter held, bin by bin, at each of many points of one process. */
#ifndef HEAPLEDGER_INDEX_LIVE_STEPS_H
#define HEAPLEDGER_INDEX_LIVE_STEPS_H

#include "index/selection.h"

/* Threads are folded, unless categories depend on them. */
typedef struct {
  uint64_t row; /* In index_bins(). */
  int64_t bytes;
} LiveChange;

typedef struct {
  Point point;
  Amount live;
  GArray *changes; /* LiveChange, in order of bin: since the step before. The caller frees it. */
} LiveStep;

/* Fills in the steps, of which the caller has set the points, in order. `bins` and `windows` are
 * the process's, to its end. A window's end or high point costs no replay. The other points share
 * one, and are remembered. */
void index_live_steps(Analysis *analysis, const Process *process, const GArray *bins,
                      const Windows *windows, LiveStep *steps, size_t count);

#endif
