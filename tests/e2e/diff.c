#include "harness/harness.h"

static void record_as(const char *name, const char *path, const char *orders) {
  assert_ok(HEAPLEDGER("record", "-o", name, "--", path, orders));
}

Test(diff, equal_runs_differ_by_nothing) {
  record_as("a", program("workflow/shop"), "10");
  record_as("b", program("workflow/shop"), "10");
  for (Arguments by = ARGS("peak", "live", "bytes", "count", "temporary"); *by; by++) {
    json_t *report = REPORT("diff", "a", "b", "--by", *by);
    cr_assert_eq(json_array_size(json_at(report, "sites")), 0);
    cr_assert_eq(json_array_size(json_at(report, "categories")), 0);
  }
  assert_contains(HEAPLEDGER("diff", "a", "b").out, "no site differs");
}

Test(diff, a_rebuild_with_moved_lines_and_other_inlining_still_matches) {
  record_as("a", program("workflow/shop"), "10");
  write_file("shop.c",
             formatted("\n\n\n%s", read_file(SOURCE_DIR "/tests/programs/workflow/shop.c", NULL)));
  assert_ok(RUN("sed", "-i", "s/always_inline/noinline/", "shop.c"));
  assert_ok(RUN("cc", "-g", "-O0", "-w", "-fno-builtin", "shop.c", "-o", "shop"));
  record_as("b", "./shop", "25");

  json_t *report = REPORT("diff", "a", "b");
  cr_assert_eq(json_array_size(json_at(report, "sites")), 1);
  cr_assert(site_matches(json_at(report, "sites.0"), "new_order<take_orders<main"));
  cr_assert_eq(integer_at(report, "sites.0.bytes"), 15000);
  cr_assert_eq(integer_at(report, "sites.0.before_blocks"), 10);
  cr_assert_eq(integer_at(report, "categories.0.bytes"), 15000);
  cr_assert_eq(integer_at(REPORT("diff", "b", "a", "--by", "count"), "sites.0.blocks"), -15);
}

Test(diff, one_build_matches_itself_without_its_symbols) {
  assert_ok(RUN("strip", program("workflow/shop"), "-o", "shop"));
  record_as("a", "./shop", "10");
  record_as("b", program("workflow/shop"), "25");
  json_t *report = REPORT("diff", "a", "b");
  cr_assert_eq(json_array_size(json_at(report, "sites")), 1);
  cr_assert_eq(integer_at(report, "sites.0.bytes"), 15000);
}

Test(diff, two_moments) {
  record_as("a@b", program("workflow/shop"), "10");
  json_t *report = REPORT("diff", "a@b@peak", "a@b");
  cr_assert_eq(integer_at(report, "bytes"), 1000 - 60000);
  cr_assert_eq(integer_at(report, "sites.0.bytes"), -50000);
  cr_assert_eq(sum_matching(json_at(report, "sites"), "load_prices", "bytes"), 700);
  assert_contains(HEAPLEDGER("diff", "a@b@peak", "a@b@end").out, "Live memory fell");
  assert_contains(assert_status(HEAPLEDGER("diff", "a@b@nowhere", "a@b"), 2).err, "nowhere");
  assert_status(HEAPLEDGER("diff", "a@b"), 2);
}

Test(diff, by_category) {
  record_as("a", program("workflow/shop"), "10");
  record_as("b", program("workflow/shop"), "0");
  write_file("rules", "Sales/Orders = function:new_order\n");
  json_t *categories = json_at(REPORT("diff", "a", "b", "--rules", "rules"), "categories");
  cr_assert_eq(json_array_size(categories), 2);
  cr_assert_eq(sum_of(categories, "bytes"), 2 * -10000);
}

Test(diff, gives_a_warning_about_both_sides_once) {
  assert_ok(RECORD("--sample", "1000", "--", program("workflow/shop"), "10"));
  Outcome outcome = assert_ok(HEAPLEDGER("diff", RECORDING "@peak", RECORDING "@end", "--json"));
  for (Arguments text = ARGS(outcome.out, outcome.err); *text; text++) {
    assert_contains(*text, "was sampled");
    assert_lacks(strstr(*text, "was sampled") + 1, "was sampled");
  }
}

static void record_script(const char *name, const char *script) {
  assert_ok(HEAPLEDGER("record", "-o", name, "--", "sh", "-c", script, program("workflow/hold")));
}

static int64_t peak_of(const char *name) {
  return integer_at(REPORT("diff", name, name, "--program", "hold"), "after.peak_bytes");
}

Test(diff, the_peak_is_what_processes_held_at_one_time) {
  record_script("once", "\"$0\" 1000000; true");
  record_script("thrice", "\"$0\" 1000000; \"$0\" 1000000; \"$0\" 1000000; true");
  record_script("together", "\"$0\" 1000000 \"$0\" 500000; true");
  cr_assert_eq(peak_of("once"), 1001000);
  cr_assert_eq(peak_of("thrice"), 1001000);
  cr_assert_eq(peak_of("together"), 1501000);
  json_t *report = REPORT("diff", "once", "thrice", "--program", "hold");
  cr_assert_eq(json_array_size(json_at(report, "sites")), 0);
}

Test(diff, shows_a_change_to_a_process_that_does_not_have_the_peak) {
  assert_ok(RUN("cp", program("workflow/shop"), "."));
  record_script("a", "\"$0\" 1000000; ./shop 10; true");
  record_script("b", "\"$0\" 1000000; ./shop 25; true");
  json_t *report = REPORT("diff", "a", "b", "--skip-program", "sh");
  cr_assert_eq(integer_at(report, "bytes"), 0);
  cr_assert_eq(sum_matching(json_at(report, "sites"), "take_orders", "bytes"), 15000);
}

Test(diff, lost_bytes_need_a_scan) {
  record_as("a", program("workflow/shop"), "10");
  assert_ok(HEAPLEDGER("record", "-o", "b", "--no-scan", "--", "sh", "-c", "exec \"$0\"",
                       program("workflow/shop")));
  json_t *report = REPORT("diff", "a", "b");
  cr_assert_eq(integer_at(report, "before.lost_bytes"), 300);
  cr_assert(json_is_null(json_at(report, "after.lost_bytes")));
  write_file("known", "leak:lose_receipt\n");
  cr_assert_eq(integer_at(REPORT("diff", "a", "b", "--suppressions", "known"), "before.lost_bytes"),
               0);
}
