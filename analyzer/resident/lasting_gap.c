#include "resident/lasting_gap.h"

#include <math.h>

/* Shares of the run. A gap that is briefer than the first is passed over, and one that outlasts
 * the second counts in full. */
static const double brief = 0.05;
static const double lasting = 0.25;

/* Shares of the gap, by which two points may differ. */
static const double alike = 0.1;
static const double steady = 0.01;

static double distance(uint64_t a, uint64_t b) { return fabs((double)a - (double)b); }

static bool are_within(const GapPoint *a, const GapPoint *b, double share) {
  double tolerance = share * (double)ledger_gap(&a->ledger);
  return distance(ledger_gap(&a->ledger), ledger_gap(&b->ledger)) <= tolerance &&
         distance(a->ledger.live_bytes, b->ledger.live_bytes) <= tolerance;
}

bool gaps_are_alike(const GapPoint *a, const GapPoint *b) { return are_within(a, b, alike); }

/* A point stands for the time since the one before. */
static uint64_t duration_of(const GArray *timeline, guint index) {
  const GapPoint *point = gap_at(timeline, index);
  return index ? excess(point->until, gap_at(timeline, index - 1)->until) : gap_rest(point);
}

/* From here on the program only frees, which opens a gap in any heap on the way to exit. */
static guint start_of_wind_down(const GArray *timeline) {
  enum { SLIGHT_RISE_BYTES = 4096 };
  guint start = timeline->len - 1;
  while (start && gap_at(timeline, start - 1)->ledger.live_bytes + SLIGHT_RISE_BYTES >=
                      gap_at(timeline, start)->ledger.live_bytes)
    start--;
  return start;
}

static bool is_at_rest(const GArray *timeline, guint index) {
  const GapPoint *point = gap_at(timeline, index);
  return gap_rest(point) > duration_of(timeline, index) / 2 ||
         (index + 1 < timeline->len && are_within(point, point + 1, steady));
}

static double time_spent_like(const GArray *timeline, const GapPoint *point) {
  double time = 0;
  for (guint i = 0; i < timeline->len; i++)
    if (gaps_are_alike(point, gap_at(timeline, i))) time += (double)duration_of(timeline, i);
  return time;
}

/* The widest of several like points lies at their edge, where the next phase has begun. */
static const GapPoint *middle_of_like(const GArray *timeline, const GapPoint *point) {
  double left = time_spent_like(timeline, point) / 2;
  for (guint i = 0; i < timeline->len; i++) {
    const GapPoint *other = gap_at(timeline, i);
    if (gaps_are_alike(point, other) && (left -= (double)duration_of(timeline, i)) <= 0)
      return other;
  }
  return point;
}

const GapPoint *timeline_lasting_gap(const GArray *timeline, double *score) {
  const GapPoint *best = NULL;
  *score = 0;
  if (!timeline->len) return NULL;
  double run = distance(gap_at(timeline, timeline->len - 1)->until, gap_at(timeline, 0)->time);
  guint wind_down = start_of_wind_down(timeline);
  for (guint i = 0; i < timeline->len; i++) {
    const GapPoint *point = gap_at(timeline, i);
    uint64_t gap = ledger_gap(&point->ledger);
    if (!ledger_matters(&point->ledger, gap) || (i > wind_down && !is_at_rest(timeline, i)))
      continue;
    double share = time_spent_like(timeline, point) / MAX(run, 1);
    double weighed = (double)gap * MIN(share / lasting, 1);
    if (share < brief || weighed <= *score) continue;
    best = point;
    *score = weighed;
  }
  return best ? middle_of_like(timeline, best) : NULL;
}
