/* What `leaks` says around the verdicts: structures, and recordings with no scan. */
#include "harness/harness.h"

static json_t *site_named(json_t *report, const char *pattern) {
  json_t *sites = json_at(report, "sites");
  for (size_t i = 0; i < json_array_size(sites); i++)
    if (site_matches(json_array_get(sites, i), pattern)) return json_array_get(sites, i);
  cr_assert_fail("no site matches %s", pattern);
  return NULL;
}

Test(leak_report, shows_a_lost_structure_once_under_its_head) {
  assert_ok(RECORD("--", program("leaks/indirect")));
  json_t *report = REPORT("leaks", RECORDING);
  cr_assert_eq(integer_at(report, "sites.0.bytes"), 64);
  cr_assert_eq(integer_at(report, "sites.0.held_bytes"), 3200000);
  cr_assert_eq(sum_matching(json_at(report, "sites.0.holds"), "make_nodes", "blocks"), 100000);
  cr_assert_str_eq(string_at(site_named(report, "make_shared"), "root.name"), "shared");

  const char *text = assert_ok(HEAPLEDGER("leaks", RECORDING)).out;
  assert_contains(text, "leaks 3.05 MiB in 100,001 blocks.");
  assert_lacks(strstr(text, "make_nodes") + 1, "make_nodes");
}

Test(leak_report, the_oldest_block_heads_a_cycle) {
  assert_ok(RECORD("--", program("leaks/cycle")));
  cr_assert_eq(integer_at(site_named(REPORT("leaks", RECORDING), "make_parent"), "held_bytes"),
               160);
}

Test(leak_report, clears_a_correct_program_and_labels_the_runtime) {
  assert_ok(RECORD("--", program("leaks/correct_program")));
  json_t *report = REPORT("leaks", RECORDING, "--limit", "0");
  cr_assert(json_is_true(json_at(site_named(report, "setlocale"), "runtime")));
  cr_assert(json_is_false(json_at(site_named(report, "keep_settings"), "runtime")));
  assert_contains(string_at(report, "finding"), "does not leak");
}

Test(leak_report, filters_choose_blocks_and_leave_verdicts_alone) {
  assert_ok(RECORD("--", program("leaks/indirect")));
  json_t *report = REPORT("leaks", RECORDING, "--function", "make_nodes");
  cr_assert_eq(integer_at(report, "totals.lost.blocks"), 0);
  cr_assert_eq(integer_at(report, "totals.indirect.bytes"), 3200000);
  assert_contains(HEAPLEDGER("leaks", RECORDING, "--function", "make_nodes").out,
                  "Lost indirectly");
}

Test(leak_report, without_a_scan_everything_is_unchecked) {
  assert_ok(RECORD("--no-scan", "--", program("leaks/indirect")));
  json_t *report = REPORT("leaks", RECORDING);
  cr_assert_eq(integer_at(report, "totals.unchecked.bytes"), 3200000 + 64 + 400);
  assert_contains(string_at(report, "finding"), "--no-scan");
  assert_contains(assert_status(HEAPLEDGER("graph", RECORDING, "--retainers"), 2).err,
                  "no whole scan");
}

Test(leak_report, samples_prove_no_leak) {
  assert_ok(RECORD("--sample", "4k", "--", program("leaks/indirect")));
  json_t *report = REPORT("leaks", RECORDING);
  cr_assert_eq(integer_at(report, "totals.lost.blocks"), 0);
  cr_assert_eq(integer_at(report, "totals.indirect.blocks"), 0);
  assert_contains(string_at(report, "finding"), "sample");
}

Test(leak_report, a_pause_leaves_only_earlier_scans_with_proof) {
  assert_ok(RECORD("--", program("scans/paused")));
  cr_assert_eq(integer_at(REPORT("leaks", RECORDING, "--at", "snapshot:1"), "totals.lost.bytes"),
               80);
  json_t *report = REPORT("leaks", RECORDING);
  cr_assert_eq(integer_at(report, "totals.unchecked.bytes"), 80 + 304);
  assert_contains(string_at(report, "finding"), "paused");
}

Test(leak_report, names_a_global_of_a_library_that_is_in_no_stack) {
  assert_ok(RECORD("--", program("scans/library_global")));
  assert_contains(HEAPLEDGER("leaks", RECORDING).out, "the global `kept` in libkeeper.so");
}
