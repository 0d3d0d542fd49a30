/* `check --baseline`, the choice of programs, and Markdown. */
#include "harness/harness.h"

#define GATE(status, ...)                                                                          \
  assert_status(HEAPLEDGER("check", RECORDING, "--baseline", "main", __VA_ARGS__), status)

/* Builds the shop at one path, with its lines moved and `edit` applied, and records it. */
static void record_edited(const char *edit, const char *orders) {
  write_file("shop.c",
             formatted("\n\n%s", read_file(SOURCE_DIR "/tests/programs/workflow/shop.c", NULL)));
  assert_ok(RUN("sed", "-i", edit, "shop.c"));
  assert_ok(RUN("cc", "-g", "-O0", "-w", "-fno-builtin", "shop.c", "-o", "shop"));
  assert_ok(RUN("rm", "-rf", RECORDING));
  assert_ok(RECORD("--", "./shop", orders));
}

static void record_baseline(bool packs) {
  record_edited("1d", "10");
  if (packs) assert_ok(HEAPLEDGER("pack", RECORDING));
  assert_ok(RUN("mv", RECORDING, "main"));
}

Test(baseline, relative_limits_are_exact_and_name_what_rose) {
  record_baseline(true);
  record_edited("", "16");
  GATE(0, "--max-peak", "+10%", "--max-allocations", " +6 ", "--max-lost", "+0", "--no-new-leaks");
  GATE(0, "--max-peak", "+6 kB");
  GATE(1, "--max-allocations", "+5");
  json_t *limit = json_at(parse_json(GATE(1, "--max-peak", "+9.9%", "--json").out), "limits.0");
  cr_assert_eq(integer_at(limit, "baseline"), 60000);
  cr_assert_eq(integer_at(limit, "allowed"), 65940);
  cr_assert_eq(json_array_size(json_at(limit, "sites")), 1);
  cr_assert(site_matches(json_at(limit, "sites.0"), "take_orders"));
  cr_assert_eq(integer_at(limit, "processes.0.amount"), 6000);
  assert_contains(GATE(1, "--max-peak", "+1%").out, "./shop 16");
}

Test(baseline, a_category_that_the_baseline_lacks_held_nothing_there) {
  record_baseline(true);
  record_edited("s/load_prices/load_taxes/", "10");
  write_file("rules", "Taxes = function:load_taxes\n");
  GATE(0, "--budget", "Taxes=+700", "--rules", "rules");
  GATE(1, "--budget", "Taxes=+50%", "--rules", "rules");
}

Test(baseline, a_second_leak_in_a_function_that_had_one_is_new) {
  record_baseline(true);
  record_edited("s/  orders.0. = malloc(300);/  orders[0] = malloc(40);\\n&/", "10");
  json_t *limit = json_at(parse_json(GATE(1, "--no-new-leaks", "--json").out), "limits.0");
  cr_assert_eq(integer_at(limit, "actual"), 40);
  cr_assert_eq(json_array_size(json_at(limit, "sites")), 1);
}

Test(baseline, an_old_leak_may_grow) {
  record_baseline(true);
  record_edited("s/malloc(300)/malloc(900)/", "10");
  GATE(0, "--no-new-leaks");
  GATE(1, "--max-lost", "+100%");
}

Test(baseline, one_that_has_lost_its_names_says_so) {
  record_baseline(false);
  record_edited("s/malloc(700)/malloc(701)/", "10");
  assert_contains(GATE(1, "--no-new-leaks").out, "heapledger pack");
}

Test(baseline, no_new_leaks_needs_a_scan) {
  assert_ok(HEAPLEDGER("record", "-o", "main", "--", program("workflow/shop")));
  assert_ok(RECORD("--no-scan", "--", program("workflow/shop")));
  assert_contains(GATE(1, "--no-new-leaks").out, "cannot be checked");
}

Test(baseline, mistakes_name_their_cause) {
  assert_ok(RECORD("--", program("workflow/shop")));
  const char *const *mistakes[] = {
      ARGS("needs --baseline", "--max-peak", "+10%"),
      ARGS("needs --baseline", "--no-new-leaks"),
      ARGS("like +10%", "--baseline", RECORDING, "--max-peak", "10%"),
      ARGS("not a percentage", "--baseline", RECORDING, "--max-peak", "+ten%"),
      ARGS("--baseline: ", "--baseline", "absent", "--no-new-leaks"),
      ARGS("leave no process", "--program", "sho", "--max-lost", "0"),
      ARGS("text, json or markdown", "--format", "html", "--max-lost", "0")};
  for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
    Outcome outcome =
        run_command(joined(ARGS(HEAPLEDGER_PATH, "check", RECORDING), mistakes[i] + 1));
    assert_contains(assert_status(outcome, 2).err, mistakes[i][0]);
  }
}

Test(programs, are_chosen_by_their_whole_names) {
  assert_ok(RUN("cp", program("workflow/shop"), "sort"));
  assert_ok(RUN("cp", program("workflow/shop"), "test_sort"));
  assert_ok(RECORD("--", "sh", "-c", "./sort 1; ./test_sort 2; true"));
  json_t *report = REPORT("check", RECORDING, "--max-lost", "300", "--skip-program", "sort");
  cr_assert_eq(integer_at(report, "limits.0.actual"), 300);
  Outcome failed = HEAPLEDGER("check", RECORDING, "--max-lost", "0", "--program", "test_*");
  assert_contains(assert_status(failed, 1).out, "./test_sort 2");
  assert_lacks(failed.out, "./sort 1");
}

Test(markdown, names_stay_text) {
  assert_ok(RUN("objcopy", "--redefine-sym", "lose_receipt=a|`b`", "--strip-debug",
                program("workflow/shop"), "@x|y"));
  assert_ok(RECORD("--", "./@x|y", "3"));
  Outcome check = HEAPLEDGER("check", RECORDING, "--max-lost", "0", "--format", "Markdown");
  assert_contains(assert_status(check, 1).out,
                  "| 300 B | `` a\\|`b` < main `` | `'./@x\\|y' 3` |\n");
  Outcome diff = HEAPLEDGER("diff", RECORDING "@start", RECORDING "@end", "--format", "markdown");
  assert_contains(assert_ok(diff).out, "| `` a\\|`b` < main `` | 0 B | 300 B | +300 B |\n");
  assert_contains(diff.out, "| Lost | no scan | 300 B | unknown |\n");
}
