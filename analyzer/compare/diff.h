/* What changed between two runs, or between two moments of one. */
#ifndef HEAPLEDGER_COMPARE_DIFF_H
#define HEAPLEDGER_COMPARE_DIFF_H

#include "index/selection.h"
#include "view/view.h"

enum { BEFORE, AFTER, SIDES };

typedef struct {
  View *view;
  Moment at;
  const char *name; /* As the user typed it. */
} DiffSide;

typedef struct {
  Amount amounts[SIDES];
  int64_t weight; /* After less before: bytes or blocks, by the measure. */

  /* A site is shown by one of its stacks, from the later side if it is there. */
  int side;
  Upid upid;
  StackId stack;
  HeapId heap;

  char *category; /* Its path. NULL for a site. */
} Difference;

typedef struct {
  DiffSide sides[SIDES];
  Measure by;
  Counts totals[SIDES]; /* Summed over the processes. */
  Amount peaks[SIDES];  /* Likewise. */
  /* Difference *: those that changed in bytes or blocks, largest first, up or down. */
  GPtrArray *sites;
  GPtrArray *categories; /* Each with its descendants. */
} Diff;

/*  Fails if no process reaches a side's moment. */
Diff *diff_new(const DiffSide sides[SIDES], Measure by, GError **error);
void diff_free(Diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

static inline Amount diff_total(const Diff *diff, int side, Measure measure) {
  return measure == MEASURE_PEAK ? diff->peaks[side] : measure_amount(measure, &diff->totals[side]);
}

/* At most `limit` sites, or all for 0. */
void diff_print_text(const Diff *diff, size_t limit);
void diff_print_json(const Diff *diff, size_t limit);

#endif
