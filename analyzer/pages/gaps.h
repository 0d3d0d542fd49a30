/* A process's gap (see pages/ledger.h) over time, estimated from its events and its samples of RSS,
 * in a bounded number of points. */
#ifndef HEAPLEDGER_PAGES_GAPS_H
#define HEAPLEDGER_PAGES_GAPS_H

#include "base/series.h"
#include "pages/pages.h"

typedef struct {
  uint64_t time, until; /* On CLOCK_BOOTTIME. No event came between the two. */
  Point point;
  Budget budget;
  Ledger ledger;
} GapPoint;

/* The heap at one point, waiting for the sample of RSS that follows it. */
typedef struct {
  GapPoint point;
  CandidatePages candidates;
  RssSample before;
  uint64_t live_bytes, peak_resident_bytes;
} PendingGap;

PendingGap gap_now(const Pages *pages, const ProcessState *state);
/* Estimates its RSS, and so its ledger. `sampled` are the figures of a process that has just had a
 * sample. With NULL, RSS is taken not to have changed since the last. */
GapPoint gap_resolve(const PendingGap *pending, const Figures *sampled);

typedef struct {
  Series timeline;  /* GapPoint */
  GArray *at_scans; /* GapPoint, by the scan's number less one. Zeros if it cannot be used. */
  GapPoint highest, before_trim;
  GapPoint end;           /* At the exit scan, or else at the very end. */
  uint32_t exit_scan;     /* Its number, or 0. */
  uint32_t points_to_end; /* How much of the timeline there was at `end`. */

  /* Private. */
  uint64_t due;
  uint64_t is_pending;
  PendingGap pending;
} Gaps;

Gaps *gaps_new(void);
void gaps_free(Gaps *gaps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gaps, gaps_free)

/* Call it before pages_note(). */
void gaps_note(Gaps *gaps, const Pages *pages, const ProcessState *state, const Note *note);
void gaps_scan(Gaps *gaps, const Pages *pages, const ProcessState *state, const Scan *scan);
void gaps_end(Gaps *gaps, const Pages *pages, const ProcessState *state);

void gaps_archive(Gaps *gaps, Archive *archive);

static inline const GapPoint *gap_at(const GArray *points, guint index) {
  return &g_array_index(points, GapPoint, index);
}

static inline uint64_t gap_rest(const GapPoint *point) { return excess(point->until, point->time); }

#endif
