/* Which shapes of a level are growth, with and without noise. */
#include "growth/trend.h"

#include <criterion/criterion.h>

enum { WINDOWS = 96, FULL = 1000 * 1000, MIN_BYTES = 4096, TRIALS = 2000 };

/* The level, from 0 to about 1, when the run has come as far as `x`. */
typedef double (*Shape)(double x);

static bool grows_with_noise(Shape shape, double noise, GRand *random, Trend *trend) {
  double progress[WINDOWS + 1];
  FloorSeries series = {.count = WINDOWS,
                        .progress = progress,
                        .may_tear_down = true,
                        .min_bytes = MIN_BYTES,
                        .block_bytes = 100};
  for (size_t i = 0; i <= WINDOWS; i++) progress[i] = (double)i / WINDOWS;
  for (size_t i = 0; i < WINDOWS; i++)
    series.floor[i] = FULL * (shape(progress[i]) + (random ? noise * g_rand_double(random) : 0));
  *trend = trend_judge(&series);
  return trend->verdict == TREND_GROWING;
}

static bool grows(Shape shape) { return grows_with_noise(shape, 0, NULL, &(Trend){0}); }

static int count_growing(Shape shape, double noise) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  int count = 0;
  for (int i = 0; i < TRIALS; i++) count += grows_with_noise(shape, noise, random, &(Trend){0});
  return count;
}

static double teeth(double x, double count) { return x * count - (int)(x * count); }
static double ramp(double x, double from, double to) {
  return CLAMP((x - from) / (to - from), 0, 1);
}

static double capacity(double needed) {
  double bytes = 1e-6;
  while (bytes < needed) bytes *= 2;
  return bytes;
}

static double linear(double x) { return x; }
static double late_start(double x) { return ramp(x, 0.7, 1); }
static double freed_at_exit(double x) { return ramp(x, 0, 0.85) - ramp(x, 0.85, 0.95); }
static double partly_freed(double x) { return ramp(x, 0, 0.95) - 0.4 * ramp(x, 0.95, 0.98); }
static double in_batches(double x) { return x - teeth(x, 7) / 7; }
static double just_doubled(double x) { return capacity(x * 0.55); }
static double about_to_double(double x) { return capacity(x * 1.04); }
static double doubles_unevenly(double x) { return capacity(x < 0.1 ? 1.6 * x : 0.1 + 0.5 * x); }
static double leak_under_sawtooth(double x) { return teeth(x, 12) + x / 5; }
static double leak_after_loading(double x) { return ramp(x, 0, 0.1) + x / 50; }
static double leak_after_spike(double x) { return (x < 0.15) + x / 50; }
static double leak_and_tooth(double x) { return x / 50 + ramp(x, 0.9, 1); }
static double leak_with_burst(double x) { return ramp(x, 0.5, 0.52) + x / 50; }

Test(trend, growth) {
  const Shape shapes[] = {
      linear,           late_start,      freed_at_exit,       in_batches,         just_doubled,
      about_to_double,  leak_with_burst, leak_under_sawtooth, leak_after_loading, leak_after_spike,
      doubles_unevenly, partly_freed,    leak_and_tooth};
  for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) cr_expect(grows(shapes[i]), "shape %zu", i);
}

/* Each window that follows a step began between the new block and the free of the old. */
static double caught_copying(double x) {
  double before = just_doubled(x - 1.0 / WINDOWS);
  return just_doubled(x) + (just_doubled(x) > before ? before : 0);
}

Test(trend, the_old_copy_of_a_container_is_no_fall) { cr_assert(grows(caught_copying)); }

static double loading(double x) { return ramp(x, 0, 0.05); }
static double plateau(double x) { return ramp(x, 0, 0.7); }
static double nearly_full(double x) { return 1 - 1 / (1 + 400 * x * x * x); }
static double doubling_plateau(double x) { return capacity(ramp(x, 0, 0.25)); }
static double many_teeth(double x) { return teeth(x, 11.9); }
static double two_teeth(double x) { return teeth(x, 2); }
static double last_burst(double x) { return ramp(x, 0.88, 1); }
static double loading_and_burst(double x) { return ramp(x, 0, 0.1) + ramp(x, 0.9, 0.92); }
static double loaded_twice(double x) { return ramp(x, 0, 0.12) + ramp(x, 0.33, 0.34); }
static double creep_and_tooth(double x) { return x / 1000 + ramp(x, 0.9, 1); }
static double one_phase(double x) { return x < 0.6 ? x : 0; }
static double tiny(double x) { return x * MIN_BYTES / FULL; }

Test(trend, no_growth) {
  const Shape shapes[] = {loading,    plateau,   nearly_full,  doubling_plateau,
                          many_teeth, two_teeth, last_burst,   loading_and_burst,
                          one_phase,  tiny,      loaded_twice, creep_and_tooth};
  for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) cr_expect_not(grows(shapes[i]), "shape %zu", i);
}

Test(trend, loading_is_no_part_of_a_later_leak) {
  Trend trend;
  cr_assert(grows_with_noise(leak_after_loading, 0, NULL, &trend));
  cr_assert_geq(trend.from, WINDOWS / 10);
  cr_assert_leq(trend.from, WINDOWS / 6);
  cr_assert_eq(trend.to, WINDOWS - 1);
}

static double slow_loading(double x) { return 3 * ramp(x, 0, 0.35) + teeth(x, 12) / 3; }

Test(trend, noise_neither_hides_nor_invents_growth) {
  cr_expect_geq(count_growing(linear, 0.3), TRIALS * 99 / 100);
  cr_expect_geq(count_growing(leak_under_sawtooth, 0.02), TRIALS * 99 / 100);
  cr_expect_leq(count_growing(loading, 0.3), TRIALS / 200);
  cr_expect_leq(count_growing(plateau, 0.02), TRIALS / 200);
  cr_expect_leq(count_growing(slow_loading, 0.5), TRIALS / 1000);
  cr_expect_leq(count_growing(many_teeth, 0.3), TRIALS / 200);
}
