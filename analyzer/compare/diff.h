/* What changed between two runs, or between two moments of one. */
#ifndef HEAPLEDGER_COMPARE_DIFF_H
#define HEAPLEDGER_COMPARE_DIFF_H

#include "index/selection.h"
#include "leaks/custody.h"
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

  Custodian holder; /* In place of a stack, if it has a name. */

  char *category; /* Its path. NULL for a site. */

  Amount pending; /* Private. */
} Difference;

typedef struct {
  bool is_known;   /* There was a scan. */
  bool is_partial; /* Some blocks could not be judged, so more may be lost. */
  Amount amount;
} Lost;

typedef struct {
  DiffSide sides[SIDES];
  Measure by;
  Counts totals[SIDES]; /* Summed over the processes. */
  Amount peaks[SIDES];  /* The most that they held at one time. */
  Lost lost[SIDES];
  /* Both sides are scans of processes that had no recorder. Sites are then holders. */
  bool of_scans;
  bool lacks_blocks; /* Some of those scans found none. */
  Amount resident[SIDES];
  /* Difference *: those that changed in bytes or blocks, largest first, up or down. */
  GPtrArray *sites;
  GPtrArray *categories; /* Each with its descendants. */
} Diff;

/* Fails if no process reaches a side's moment, or on a bad file of `suppressions`, which are paths
 * ended by NULL, or NULL. */
Diff *diff_new(const DiffSide sides[SIDES], Measure by, const char *const *suppressions,
               GError **error);
void diff_free(Diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

static inline Amount diff_total(const Diff *diff, int side, Measure measure) {
  return measure == MEASURE_PEAK ? diff->peaks[side] : measure_amount(measure, &diff->totals[side]);
}

/* ---- Views (diff_view.c, diff_markdown.c) --------------------------------------------------- */

typedef struct {
  ShortText before, after, change;
} DiffRow;

DiffRow diff_row(Measure measure, const Amount amounts[SIDES]);
/* `by` is NULL for a row that --by cannot name. */
typedef void DiffRowPrinter(const char *title, const char *by, DiffRow row);
void diff_print_totals(const Diff *diff, DiffRowPrinter *print);

/* Whole sentences, with none of the user's text. The caller frees it. */
char *diff_finding(const Diff *diff);

static inline size_t diff_shown(const GPtrArray *changes, size_t limit) {
  return limit ? MIN(limit, changes->len) : changes->len;
}

/* At most `limit` sites, or all for 0. */
void diff_print_markdown(const Diff *diff, size_t limit);
void diff_print_text(const Diff *diff, size_t limit);
void diff_print_json(const Diff *diff, size_t limit);

#endif
