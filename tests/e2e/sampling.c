/* Sampled recordings give unbiased estimates, and say that they are estimates. */
#include "harness/harness.h"

#include <math.h>

enum { INTERVAL = 16384, SEEDS = 12, TOLERATED_DEVIATIONS = 4 };

static const struct {
  const char *site;
  double size, blocks;
} truths[] = {{"tiny_blocks", 24, 500000},
              {"medium_blocks", 3000, 5000},
              {"regrown", 800, 10000},
              {"huge_blocks", 1000000, 10}};

static void record_with_seed(int seed) {
  assert_ok(RUN("rm", "-rf", RECORDING));
  g_setenv("HEAPLEDGER_SAMPLE_SEED", formatted("%d", seed), true);
  assert_ok(RECORD("--sample", formatted("%d", INTERVAL), "--", program("subjects/size_mix")));
}

static void assert_within_error(size_t which, double estimate, int runs) {
  double size = truths[which].size;
  double chance = 1 - exp(-size / INTERVAL);
  double deviation = size * sqrt(truths[which].blocks * (1 - chance) / chance / runs);
  cr_assert_leq(fabs(estimate - size * truths[which].blocks), TOLERATED_DEVIATIONS * deviation + 1,
                "%s is estimated at %.0f over %d runs", truths[which].site, estimate, runs);
}

Test(sampling, estimates_are_within_their_expected_error) {
  double sums[G_N_ELEMENTS(truths)] = {0};
  for (int seed = 1; seed <= SEEDS; seed++) {
    record_with_seed(seed);
    json_t *sites = live_sites(RECORDING);
    cr_assert_eq(sum_matching(sites, "short_lived", "bytes"), 0, "a sampled block's free is lost");
    for (size_t i = 0; i < G_N_ELEMENTS(truths); i++) {
      double estimate = (double)sum_matching(sites, truths[i].site, "bytes");
      assert_within_error(i, estimate, 1);
      sums[i] += estimate;
    }
  }
  for (size_t i = 0; i < G_N_ELEMENTS(truths); i++) assert_within_error(i, sums[i] / SEEDS, SEEDS);
}

Test(sampling, reports_say_that_they_estimate) {
  record_with_seed(1);
  json_t *processes = json_at(REPORT("summary", RECORDING), "processes");
  cr_assert_eq(sum_of(processes, "unmatched_frees") + sum_of(processes, "overlaps"), 0);
  for (Arguments report = ARGS("summary", "top", "categories"); *report; report++)
    assert_contains(warnings_of(REPORT(*report, RECORDING)), "estimate");
}
