#include "growth/trend.h"

#include "base/order.h"

#include <stdlib.h>

/* The run is cut into equal segments, each with its lowest level. A sawtooth vanishes at a scale
 * whose segments are longer than its teeth. With few segments, chance alone can give a few rising
 * steps, so nearly all must rise. */
typedef struct {
  size_t segments, min_steps;
} Scale;

enum { MAX_SEGMENTS = 32, GAIN_SEGMENTS = 8 };
static const Scale scales[] = {{MAX_SEGMENTS, TREND_MIN_STEPS}, {16, 5}, {12, 5}, {8, 6}, {6, 5}};

/* Fractions of the run, as divisors. */
enum { START_UP_PART = 4, SHORTEST_TREND_PART = 5, USUAL_PAUSE_PART = 5, USUAL_TAIL_PART = 8 };
static const double EARLIEST_TEARDOWN = 0.75;

enum {
  PAUSE_GROWTH = 3,        /* A container that doubles waits twice as long before each step. */
  NOISE_FACTOR = 2,        /* Growth is at least this many times the deepest fall. */
  LEAST_LATE_PART = 5,     /* At a coarse scale, the second half has this fraction of the gain. */
  LOADING_FACTOR = 4,      /* An early step this many times the later ones is loading. */
  BURST_FACTOR = 8,        /* Last steps this many times those since start-up are a burst. */
  LEAST_TEARDOWN_PART = 8, /* A fall that nothing interrupts need be only this fraction. */
};
static const double LEVELLING_RATIO = 0.4;

typedef struct {
  size_t count;
  size_t lowest[MAX_SEGMENTS]; /* The last window that has the segment's lowest level. */
  /* The bytes that the step into each segment added above all earlier levels, for good. */
  uint64_t gain[MAX_SEGMENTS];
} Steps;

/* Segments `first` to `last`, both of which gained. */
typedef struct {
  size_t first, last, steps, longest_pause;
  uint64_t gain;
} Streak;

static bool only_falls_from(const FloorSeries *series, size_t window) {
  while (window + 1 < series->count && series->floor[window + 1] <= series->floor[window]) window++;
  return window + 1 == series->count;
}

/* How many windows come before the process frees the site on its way out. */
static size_t windows_before_teardown(const FloorSeries *series) {
  size_t highest = 0;
  for (size_t i = 0; i < series->count; i++)
    if (series->floor[i] >= series->floor[highest]) highest = i;
  bool late = series->progress[highest + 1] >= EARLIEST_TEARDOWN;
  uint64_t part = only_falls_from(series, highest) ? LEAST_TEARDOWN_PART : 2;
  bool fell =
      series->floor[highest] - series->floor[series->count - 1] > series->floor[highest] / part;
  return series->may_tear_down && late && fell ? highest + 1 : series->count;
}

static void find_lowest(const FloorSeries *series, size_t windows, Steps *steps) {
  double length = series->progress[windows] / steps->count;
  size_t window = 0;
  for (size_t segment = 0; segment < steps->count; segment++) {
    size_t lowest = window;
    bool last = segment + 1 == steps->count;
    while (window + 1 < windows && (last || series->progress[window + 1] < (segment + 1) * length))
      if (series->floor[++window] <= series->floor[lowest]) lowest = window;
    steps->lowest[segment] = lowest;
  }
}

static Steps find_steps(const FloorSeries *series, size_t windows, size_t segments) {
  Steps steps = {.count = segments};
  find_lowest(series, windows, &steps);
  uint64_t kept[MAX_SEGMENTS], lowest_since = UINT64_MAX, highest_before = 0;
  for (size_t i = segments; i-- > 0;)
    kept[i] = lowest_since = MIN(lowest_since, series->floor[steps.lowest[i]]);
  for (size_t i = 1; i < segments; i++) {
    /* What start-up used and gave back must not hide a smaller leak from the same site. */
    if (i <= segments / START_UP_PART) highest_before = 0;
    highest_before = MAX(highest_before, series->floor[steps.lowest[i - 1]]);
    steps.gain[i] = kept[i] > highest_before ? kept[i] - highest_before : 0;
  }
  return steps;
}

static uint64_t gain_between(const Steps *steps, size_t first, size_t end) {
  uint64_t gain = 0;
  for (size_t i = first; i < end; i++) gain += steps->gain[i];
  return gain;
}

/* Nothing shows that the last steps are kept. Large ones may be a tooth, and would lend their
 * weight to the chance steps before them. */
static void drop_last_burst(Steps *steps) {
  size_t tail = steps->count - MAX(steps->count / USUAL_TAIL_PART, 1);
  uint64_t earlier = gain_between(steps, steps->count / START_UP_PART + 1, tail);
  if (gain_between(steps, tail, steps->count) / BURST_FACTOR <= earlier) return;
  for (size_t i = tail; i < steps->count; i++) steps->gain[i] = 0;
}

/* Only at the finest scale is there room to tell ever longer pauses from a plateau. */
static bool is_long_pause(const Steps *steps, size_t pause, size_t usual_part,
                          const Streak *streak) {
  size_t earned = steps->count == MAX_SEGMENTS ? PAUSE_GROWTH * (streak->longest_pause + 1) : 0;
  return pause > MAX(steps->count / usual_part, earned);
}

/* Steps that double are known by their sizes too, however unevenly a busy machine spaces them. */
static bool doubles_again(const Steps *steps, const Streak *streak, size_t segment) {
  return steps->count == MAX_SEGMENTS && streak->steps > 1 &&
         segment <= (PAUSE_GROWTH + 1) * streak->last &&
         steps->gain[streak->last] >= streak->gain / 2 && steps->gain[segment] >= streak->gain;
}

/* The last run of gains that no unusual pause breaks. It has no steps if it stopped too early. */
static Streak last_streak(const Steps *steps) {
  Streak streak = {0};
  for (size_t i = 1; i < steps->count; i++) {
    if (!steps->gain[i]) continue;
    size_t pause = i - streak.last - 1;
    if (!streak.steps || (is_long_pause(steps, pause, USUAL_PAUSE_PART, &streak) &&
                          !doubles_again(steps, &streak, i)))
      streak = (Streak){.first = i};
    else
      streak.longest_pause = MAX(streak.longest_pause, pause);
    streak.last = i;
    streak.steps++;
    streak.gain += steps->gain[i];
  }
  size_t tail = steps->count - streak.last - 1;
  bool missed_doubling = tail > streak.last + steps->count / USUAL_TAIL_PART;
  return missed_doubling || is_long_pause(steps, tail, USUAL_TAIL_PART, &streak) ? (Streak){0}
                                                                                 : streak;
}

static void drop_loading(const Steps *steps, Streak *streak) {
  while (streak->steps > 1 && streak->first <= steps->count / START_UP_PART) {
    uint64_t gain = steps->gain[streak->first];
    if (gain / LOADING_FACTOR <= (streak->gain - gain) / (streak->steps - 1)) return;
    streak->gain -= gain;
    streak->steps--;
    while (!steps->gain[++streak->first]) continue;
  }
}

static int compare_gains(const void *a, const void *b) {
  uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
  return ORDER_OF(left, right);
}

/* Whether the last third gains much less than the one before, as a cache does that is nearly full.
 * A burst in the middle third does not count, nor does the wait for a container's next doubling. */
static bool levels_off(const Steps *steps, const Streak *streak) {
  size_t third = steps->count / 3;
  uint64_t middle[MAX_SEGMENTS], late_gain = 0, middle_gain = 0;
  for (size_t i = 0; i < third; i++) {
    late_gain += steps->gain[steps->count - 1 - i];
    middle_gain += middle[i] = steps->gain[steps->count - 1 - third - i];
  }
  qsort(middle, third, sizeof *middle, compare_gains);
  uint64_t median = middle[(third - 1) / 2];
  if (median) return late_gain < LEVELLING_RATIO * MIN(middle_gain, median * third);
  bool doubles = steps->gain[streak->last] >= streak->gain / 4;
  return !doubles && late_gain < LEVELLING_RATIO * middle_gain;
}

static uint64_t gain_of_second_half(const Steps *steps) {
  return gain_between(steps, steps->count / 2 + 1, steps->count);
}

/* Whether the gains of the second half stand out from the falls since start-up. */
static bool exceeds_noise(const FloorSeries *series, const Steps *steps) {
  uint64_t highest = 0, deepest_fall = 0;
  for (size_t i = steps->count / START_UP_PART; i < steps->count; i++) {
    uint64_t level = series->floor[steps->lowest[i]];
    highest = MAX(highest, level);
    deepest_fall = MAX(deepest_fall, highest - level);
  }
  return gain_of_second_half(steps) / NOISE_FACTOR >= deepest_fall;
}

/* Long segments show a rise late, and so would miss a plateau in the last of them. */
static bool ends_flat(const FloorSeries *series, size_t windows, const Streak *streak) {
  double start = series->progress[windows] * (1 - 1.0 / SHORTEST_TREND_PART);
  uint64_t lowest = UINT64_MAX, highest = 0;
  for (size_t i = windows; i > 0 && series->progress[i] > start; i--) {
    lowest = MIN(lowest, series->floor[i - 1]);
    highest = MAX(highest, series->floor[i - 1]);
  }
  return highest - lowest < LEVELLING_RATIO * streak->gain / SHORTEST_TREND_PART;
}

/* A floor that never fell is known to its last window, and not only to its last segment. */
static size_t last_rising_window(const FloorSeries *series, Trend trend) {
  size_t window = trend.from;
  while (window + 1 < series->count && series->floor[window + 1] >= series->floor[window]) window++;
  return MAX(window, trend.to);
}

static bool find_at_scale(const FloorSeries *series, size_t windows, Scale scale,
                          uint64_t min_bytes, Trend *trend) {
  Steps steps = find_steps(series, windows, scale.segments);
  drop_last_burst(&steps);
  Streak streak = last_streak(&steps);
  drop_loading(&steps, &streak);
  if (streak.steps < scale.min_steps || streak.gain < min_bytes) return false;
  if (streak.last - streak.first < steps.count / SHORTEST_TREND_PART) return false;
  if (levels_off(&steps, &streak) || !exceeds_noise(series, &steps)) return false;
  /* With few segments, slow loading and a little luck make enough steps. */
  bool front_loaded = gain_of_second_half(&steps) < streak.gain / LEAST_LATE_PART;
  if (scale.segments < MAX_SEGMENTS && (front_loaded || ends_flat(series, windows, &streak)))
    return false;
  *trend = (Trend){steps.lowest[streak.first - 1], steps.lowest[steps.count - 1]};
  trend->to = last_rising_window(series, *trend);
  return true;
}

bool trend_find(const FloorSeries *series, uint64_t min_bytes, Trend *trend) {
  size_t windows = windows_before_teardown(series);
  for (size_t i = 0; i < G_N_ELEMENTS(scales); i++)
    if (find_at_scale(series, windows, scales[i], min_bytes, trend)) return true;
  return false;
}

uint64_t trend_lasting_gain(const FloorSeries *series) {
  Steps steps = find_steps(series, windows_before_teardown(series), GAIN_SEGMENTS);
  return gain_between(&steps, GAIN_SEGMENTS / START_UP_PART, GAIN_SEGMENTS);
}
