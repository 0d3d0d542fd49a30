/* A process's gap over time, in a bounded number of points. */
#ifndef HEAPLEDGER_PAGES_TIMELINE_H
#define HEAPLEDGER_PAGES_TIMELINE_H

#include "pages/estimate.h"

typedef struct {
  uint64_t time, until; /* On CLOCK_BOOTTIME. No event came between the two. */
  uint64_t position;
  uint32_t trims; /* Calls of malloc_trim so far. */
  Budget budget;
  Ledger ledger;
} GapPoint;

/* Appends a point. When the timeline is full it thins it out, and lengthens `step`, the time that
 * the caller should leave between points. */
void timeline_add(GArray *timeline, const GapPoint *point, uint64_t *step);

/* Whether the two have about the same gap and the same live bytes. */
bool gaps_are_alike(const GapPoint *a, const GapPoint *b);

/* The point whose gap is widest once weighed by how long it lasted, or NULL if none that matters
 * lasted. `score` becomes that weighed gap. */
const GapPoint *timeline_lasting_gap(const GArray *timeline, double *score);

#endif
