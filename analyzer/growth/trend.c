/* A Mann-Kendall test on the floors of eight equal parts at the end of the run, with their median
 * gain as the slope. Floors hide sawteeth and bursts, and ranks and medians hide one-off loads. */
#include "growth/trend.h"

#include "base/order.h"

#include <math.h>
#include <stdlib.h>

enum {
  PARTS = TREND_PARTS,
  FINEST_CUT = 4 * PARTS, /* The parts cover all of the run, its last half, or its last quarter. */
  MIN_SCORE = 25,         /* Of 28 pairs of parts: one may be out of order, or three tied. */
  OUTLIER_FACTOR = 3,     /* A part that is this far from the median gain is not of the trend. */
  MIN_DOUBLINGS = 5,
  NOTABLE_PART = 20, /* A heap is steady if it is known to stay within this fraction. */
};
static const double SIGMAS = 3.5; /* Of noise, which a gain must exceed. */

/* A series without its teardown. Places in it run from 0 to 1. */
typedef struct {
  const FloorSeries *series;
  size_t count;
  double unit;                /* The bytes by which it moves at a time. */
  uint64_t kept[MAX_WINDOWS]; /* The level that it never again fell below. */
} Run;

/* Teardown is the last descent. It may take as much of the margin as it frees of the level. */
static size_t windows_before_teardown(const FloorSeries *series) {
  const uint64_t *floor = series->floor;
  size_t last = series->count - 1, first = last;
  uint64_t highest = floor[last];
  while (series->may_tear_down && first && series->progress[first] > 1 - TREND_MARGIN)
    first--, highest = MAX(highest, floor[first]);
  while (last > first && (floor[last - 1] >= floor[last] || floor[last] < highest / 2)) last--;
  while (last + 1 < series->count && floor[last + 1] == floor[last]) last++;
  double freed = fdim((double)floor[last], (double)floor[series->count - 1]) / MAX(floor[last], 1);
  return 1 - series->progress[last + 1] <= freed * TREND_MARGIN ? last + 1 : series->count;
}

static Run run_of(const FloorSeries *series) {
  Run run = {series, windows_before_teardown(series),
             .unit = (double)MAX(series->block_bytes, series->sample_interval)};
  uint64_t lowest = UINT64_MAX;
  for (size_t i = run.count; i-- > 0;) run.kept[i] = lowest = MIN(lowest, series->floor[i]);
  return run;
}

static double place_of(const Run *run, size_t window) {
  return run->series->progress[window] / run->series->progress[run->count];
}

static size_t window_at(const Run *run, double place) {
  size_t window = 0;
  for (size_t step = MAX_WINDOWS / 2; step; step /= 2)
    if (window + step < run->count && place_of(run, window + step) <= place) window += step;
  return window;
}

/* Of one of `cut` equal parts. */
static double floor_of(const Run *run, int cut, int part) {
  size_t window = window_at(run, 1.0 * part / cut);
  uint64_t lowest = run->series->floor[window];
  while (++window < run->count && place_of(run, window) < (part + 1.0) / cut)
    lowest = MIN(lowest, run->series->floor[window]);
  return (double)lowest;
}

/* Of the parts between start-up and `end`. */
static double highest_floor(const Run *run, int cut, int end) {
  double highest = 0;
  for (int part = (int)(TREND_MARGIN * cut); part < end; part++)
    highest = MAX(highest, floor_of(run, cut, part));
  return highest;
}

/* What that window added for good. */
static uint64_t step_of(const Run *run, size_t window) {
  return window + 1 < run->count ? run->kept[window + 1] - run->kept[window] : 0;
}

static double kept_at(const Run *run, double place) {
  size_t window = window_at(run, place);
  double start = place_of(run, window), length = place_of(run, window + 1) - start;
  return run->kept[window] + (length > 0 ? step_of(run, window) * (place - start) / length : 0);
}

/* ---- The test, on the last PARTS parts of a run that is cut into `cut` ----------------------- */

typedef struct {
  int cut;
  double start; /* The place of the first. */
  double floor[PARTS];
  double gain[PARTS - 1]; /* From each to the next, least first. */
  double pace, late_pace; /* The median of those, and the pace at the end. */
} Parts;

static int compare_reals(const void *a, const void *b) {
  return ORDER_OF(*(const double *)a, *(const double *)b);
}

static Parts parts_of(const Run *run, int cut) {
  Parts parts = {cut, .start = 1 - (double)PARTS / cut};
  for (int i = 0; i < PARTS; i++) parts.floor[i] = floor_of(run, cut, cut - PARTS + i);
  if (cut == PARTS) parts.floor[0] = (double)run->kept[0]; /* Start-up's peak hides nothing. */
  for (int i = 0; i < PARTS - 1; i++) parts.gain[i] = parts.floor[i + 1] - parts.floor[i];
  qsort(parts.gain, PARTS - 1, sizeof *parts.gain, compare_reals);
  parts.pace = parts.gain[PARTS / 2 - 1];
  parts.late_pace = MIN((parts.floor[PARTS - 1] - parts.floor[PARTS - 4]) / 3,
                        (kept_at(run, 1 - 0.5 / cut) - kept_at(run, 1 - 2.5 / cut)) / 2);
  return parts;
}

static int kendall_score(const Parts *parts) {
  int score = 0;
  for (int later = 1; later < PARTS; later++)
    for (int i = 0; i < later; i++) score += ORDER_OF(parts->floor[later], parts->floor[i]);
  return score;
}

/* Ranks take the parts for independent, but a level that drifts can keep to one direction for long.
 * Its falls show how far it can drift, and n blocks that come and go stay within about sqrt(n). */
static double drift(const Run *run, const Parts *parts) {
  const FloorSeries *series = run->series;
  double falls = 0;
  for (size_t i = window_at(run, MAX(parts->start, TREND_MARGIN)) + 1; i < run->count; i++)
    falls += pow(fdim((double)series->floor[i - 1], (double)series->floor[i]), 2);
  double population =
      run->unit && !series->is_mixed ? run->unit * 2 * parts->floor[PARTS - 1] : INFINITY;
  return SIGMAS * sqrt(MIN(2 * falls, population));
}

/* Loads put parts in order for nothing, so the gain next above the median must be no load. What is
 * no higher than earlier parts were may be the last of a few long teeth. */
static bool rises(const Run *run, const Parts *parts) {
  double gain = MIN(parts->pace, parts->late_pace) * PARTS / 2;
  return kendall_score(parts) >= MIN_SCORE &&
         parts->gain[PARTS / 2] <= parts->pace * OUTLIER_FACTOR && gain > drift(run, parts) &&
         gain > SIGMAS * SIGMAS * run->series->sample_interval &&
         gain < parts->floor[PARTS - 1] - highest_floor(run, parts->cut, parts->cut - PARTS);
}

/* It has lost half of its pace, and not just for the lack of a few rare blocks. */
static bool levels_off(const Run *run, const Parts *parts) {
  return parts->pace > 0 && 2 * parts->late_pace < parts->pace - sqrt(parts->pace * run->unit);
}

/* ---- How much, and when ---------------------------------------------------------------------- */

static Trend trend_between(const Run *run, size_t from) {
  size_t to = run->count - 1;
  while (to > from && !step_of(run, to - 1)) to--;
  while (from < to && !step_of(run, from)) from++;
  uint64_t bytes = run->kept[to] - run->kept[from];
  return (Trend){TREND_GROWING, from, to, bytes, bytes, .block_bytes = run->series->block_bytes};
}

static double gain_of(const Run *run, const Parts *parts, int part) {
  return kept_at(run, (part + 1.0) / parts->cut) - kept_at(run, 1.0 * part / parts->cut);
}

static bool keeps_pace(const Run *run, const Parts *parts, int part) {
  double gain = gain_of(run, parts, part);
  return gain <= parts->pace * OUTLIER_FACTOR && gain >= parts->pace / OUTLIER_FACTOR;
}

/* The first part that keeps pace and is followed up, and the windows that lead up to it. */
static size_t find_onset(const Run *run, const Parts *parts) {
  int part = 0;
  while (part < parts->cut - PARTS / 2 &&
         !(keeps_pace(run, parts, part) && gain_of(run, parts, part + 1) > 0))
    part++;
  double most = parts->pace * OUTLIER_FACTOR * parts->cut;
  size_t from = window_at(run, 1.0 * part / parts->cut);
  while (from && step_of(run, from - 1) &&
         step_of(run, from - 1) <= most * (place_of(run, from) - place_of(run, from - 1)))
    from--;
  return from;
}

static Trend measure(const Run *run, const Parts *parts) {
  Trend trend = trend_between(run, find_onset(run, parts));
  double loads = 0, even = 0;
  for (int part = 0; part < parts->cut; part++) {
    double gain = gain_of(run, parts, part);
    bool is_inside = 1.0 * part / parts->cut >= place_of(run, trend.from);
    if (is_inside && gain > parts->pace * OUTLIER_FACTOR) loads += gain - parts->pace;
    if (keeps_pace(run, parts, part))
      even += MIN(gain, parts->pace);
    else if (part + 1 < parts->cut)
      even = 0;
  }
  trend.bytes -= (uint64_t)loads;
  trend.even_bytes = MIN((uint64_t)even, trend.bytes);
  return trend;
}

/* ---- The verdict ----------------------------------------------------------------------------- */

/* A window may begin just as a container is copied to a larger block. It then has both. */
static bool falls_after(const Run *run, size_t window) {
  uint64_t old_copy = window && step_of(run, window - 1) ? run->kept[window - 1] : 0;
  return run->series->floor[window] > run->kept[window] + old_copy;
}

/* A container that grows by half or more at a time leaves most parts flat, and its sizes give it
 * away. It waits as long for its next step as it took for all before, give or take. */
static bool keeps_doubling(const Run *run) {
  size_t last = trend_between(run, 0).to, window = last;
  int doublings = 0;
  for (; window && doublings < MIN_DOUBLINGS; window--) {
    uint64_t step = step_of(run, window - 1);
    bool is_small = step && step < 0.3 * run->kept[window];
    if (is_small || falls_after(run, window - 1)) return false;
    doublings += step > 0;
  }
  double place = place_of(run, last);
  return doublings == MIN_DOUBLINGS && place > 0.4 && place_of(run, window) < place / 2;
}

static Trend find_growth(const Run *run) {
  if (keeps_doubling(run)) return trend_between(run, 0);
  /* Most nodes of a call tree keep nothing from the last parts, and so have no late pace. */
  if (run->kept[run->count - 1] == run->kept[window_at(run, 1 - 2.5 / PARTS)]) return (Trend){0};
  for (int cut = PARTS; cut <= FINEST_CUT; cut *= 2) {
    Parts parts = parts_of(run, cut);
    if (levels_off(run, &parts)) break;
    if (rises(run, &parts)) return measure(run, &parts);
  }
  return (Trend){0};
}

/* The top of a tooth lies up to a window's gain above its highest floor. */
static uint64_t top_of(const Run *run, size_t window) {
  const uint64_t *floor = run->series->floor;
  bool is_tooth = window && window + 1 < run->count && floor[window + 1] < floor[window] &&
                  floor[window - 1] < floor[window];
  return floor[window] + (is_tooth ? floor[window] - floor[window - 1] : 0);
}

/* What began within the last part does not lift its floor, but it tops every window before. The
 * last window may be too short to have a floor like theirs. */
static double late_rise(const Run *run) {
  uint64_t highest = 0;
  for (size_t i = window_at(run, TREND_MARGIN); i <= window_at(run, 1 - 1.0 / PARTS); i++)
    highest = MAX(highest, top_of(run, i));
  return fdim((double)run->kept[run->count - 2], (double)highest);
}

/* No trend is no evidence of rest: the end must be no higher than the middle of the run. */
static Trend judge_rest(const Run *run) {
  double before = highest_floor(run, PARTS, PARTS * 3 / 4), last = floor_of(run, PARTS, PARTS - 1);
  double notable = MAX(last / NOTABLE_PART, run->series->min_bytes);
  if (SIGMAS * SIGMAS * run->series->sample_interval > notable)
    return (Trend){.verdict = TREND_FEW_SAMPLES};
  if (run->count < 2 * PARTS) return (Trend){.verdict = TREND_FEW_WINDOWS};
  double late = late_rise(run);
  if (MAX(last - before, late) <= notable) return (Trend){.verdict = TREND_STEADY};
  return (Trend){TREND_UNSETTLED,
                 .unsettled_bytes = (uint64_t)MAX(last - floor_of(run, PARTS, PARTS / 2), late)};
}

uint64_t trend_sampling_error(uint64_t sample_interval, uint64_t bytes) {
  return (uint64_t)(SIGMAS * sqrt(2.0 * (double)sample_interval * (double)bytes));
}

/* Each part needs a window with an allocation, and the last window may have none. */
static bool is_too_short(const FloorSeries *series) {
  return series->count <= PARTS || series->progress[series->count] <= 0;
}

Trend trend_of_growth(const FloorSeries *series) {
  if (is_too_short(series)) return (Trend){0};
  Run run = run_of(series);
  if (run.kept[run.count - 1] - run.kept[0] < series->min_bytes) return (Trend){0};
  Trend trend = find_growth(&run);
  return trend.bytes >= MAX(series->min_bytes, 1) ? trend : (Trend){0};
}

Trend trend_judge(const FloorSeries *series) {
  if (is_too_short(series))
    return (Trend){.verdict = series->sample_interval ? TREND_FEW_SAMPLES : TREND_FEW_WINDOWS};
  Trend trend = trend_of_growth(series);
  if (trend.bytes) return trend;
  Run run = run_of(series);
  return judge_rest(&run);
}

const char *trend_doubt(TrendVerdict verdict) {
  static const char *const clauses[] = {
      [TREND_FEW_WINDOWS] = "there are too few readings to show a trend",
      [TREND_FEW_SAMPLES] = "too few blocks were sampled to show a trend",
      [TREND_MAY_REPLACE] =
          "RSS did not follow, so new blocks may only be replacing unseen old ones",
      [TREND_UNSETTLED] = "it still rose near the end, but not steadily",
      [TREND_TOO_SHORT] = "the run is too short to tell growth from start-up",
      [TREND_FELL_IDLE] = "it grew for as long as the program was busy, which then fell idle",
      [TREND_OFFSET] = "what grows may only be replacing larger blocks, of which as many are freed",
      [TREND_GIVEN_BACK] = "most of it was freed again while the program ran on",
      [TREND_IN_PHASES] = "the program worked in phases and then ended, as a batch job does"};
  return clauses[verdict];
}
