#include "harness/harness.h"

#define CHECK(status, ...) assert_status(HEAPLEDGER("check", RECORDING, __VA_ARGS__), status)

static void record_shop(void) { assert_ok(RECORD("--", program("workflow/shop"), "10")); }

static void assert_boundary(const char *option, const char *enough, const char *too_little,
                            const char *site) {
  write_file("rules", "Sales/Orders = function:new_order\nSales/Prices = function:load_prices\n");
  CHECK(0, option, enough, "--rules", "rules");
  json_t *report = parse_json(CHECK(1, option, too_little, "--rules", "rules", "--json").out);
  cr_assert(site_matches(json_at(report, "limits.0.sites.0"), site));
  const char *text = CHECK(1, option, too_little, "--rules", "rules").out;
  assert_contains(text, option);
  assert_contains(text, site);
}

Test(check, each_limit_is_exact_and_names_its_sites) {
  record_shop();
  assert_boundary("--max-peak", "60000", "59999", "print_invoice");
  assert_boundary("--max-allocations", "62", "61", "use_scratch");
  assert_boundary("--budget", "Sales=10 kB", "Sales=9999", "take_orders");
  assert_boundary("--budget", "Sales/Prices=700", "Sales/Prices=699", "load_prices");
  assert_boundary("--max-lost", "300", "299", "lose_receipt");
}

Test(check, an_unused_category_of_the_rules_is_within_budget) {
  record_shop();
  write_file("rules", "Refunds = function:refund\n");
  assert_contains(CHECK(0, "--budget", "Refunds=0", "--rules", "rules").err, "matched nothing");
}

Test(check, a_mistyped_filter_never_passes) {
  record_shop();
  for (Arguments option = ARGS("--heap", "--thread", "--category"); *option; option++)
    assert_contains(CHECK(1, "--max-peak", "1G", *option, "shpo").out, "a filter names");
  write_file("rules", "Refunds = function:refund\n");
  CHECK(0, "--max-allocations", "0", "--category", "Refunds", "--rules", "rules");
}

Test(check, nothing_that_goes_by_missing_names_passes) {
  assert_ok(RUN("cp", program("workflow/shop"), "shop"));
  assert_ok(PRELOAD("./shop", "10"));
  assert_ok(RUN("rm", "shop"));
  write_file("rules", "Orders = function:new_order\n");
  assert_contains(CHECK(1, "--max-allocations", "0", "--function", "new_order").out, "names");
  assert_contains(CHECK(1, "--budget", "Orders=0", "--rules", "rules").out, "names");
  cr_expect_str_eq(string_at(REPORT("leaks", RECORDING, "--function", "lose_receipt"), "status"),
                   "unknown");
  CHECK(0, "--max-peak", "1G");
}

static void record_stripped_shop(const char *how) {
  assert_ok(RUN("strip", how, "-o", "shop", program("workflow/shop")));
  assert_ok(RECORD("--", "./shop", "10"));
}

Test(check, nor_does_what_goes_by_the_functions_of_a_stripped_program) {
  record_stripped_shop("--strip-all");
  write_file("rules", "Orders = function:take_orders\n");
  assert_contains(CHECK(1, "--max-allocations", "0", "--function", "take_orders").out, "lacks");
  assert_contains(CHECK(1, "--budget", "Orders=0", "--rules", "rules").out, "lacks");
  for (Arguments command = ARGS("leaks", "growth"); *command; command++)
    assert_contains(
        string_at(REPORT(*command, RECORDING, "--function", "lose_receipt"), "doubts.0.reason"),
        "shop lacks");
  write_file("rules", "Shop = module:shop\n");
  CHECK(0, "--budget", "Shop=1G", "--rules", "rules");
}

Test(check, nor_a_rule_for_files_without_debug_information) {
  record_stripped_shop("--strip-debug");
  write_file("rules", "Shop = file:shop.c\n");
  assert_contains(CHECK(1, "--budget", "Shop=0", "--rules", "rules").out, "lacks");
  CHECK(0, "--max-allocations", "10", "--function", "take_orders");
}

Test(check, a_stripped_library_may_hide_only_a_function_that_is_not_known) {
  write_file("store.c", "#include <stdlib.h>\nstatic void *hidden(void) { return malloc(1); }\n"
                        "void store(void) { free(hidden()); }\n");
  write_file("main.c", "void store(void);\nvoid idle(void) {}\nint main(void) { store(); }\n");
  assert_ok(
      RUN("sh", "-c", "cc -s -fPIC -shared store.c -o libstore.so && cc main.c ./libstore.so"));
  assert_ok(RECORD("--", "./a.out"));
  assert_contains(CHECK(1, "--max-allocations", "0", "--function", "hidden").out, "libstore.so");
  CHECK(0, "--max-allocations", "0", "--function", "idle");
  CHECK(0, "--max-allocations", "1", "--function", "main");
}

Test(check, an_estimate_passes_only_with_room_for_its_error) {
  assert_ok(RECORD("--sample", "1G", "--", program("workflow/shop"), "10"));
  assert_contains(CHECK(1, "--max-allocations", "0").out, "--max-allocations 0");
  assert_contains(CHECK(1, "--max-peak", "1k").out, "--max-peak");
  CHECK(0, "--max-peak", "100G");
}

Test(check, suppressions_apply) {
  record_shop();
  write_file("known", "leak:lose_receipt\n");
  CHECK(0, "--max-lost", "0", "--suppressions", "known");
}

Test(check, lost_bytes_need_a_scan) {
  assert_ok(RECORD("--no-scan", "--", program("workflow/shop")));
  assert_contains(CHECK(1, "--max-lost", "1G").out, "--no-scan");
  CHECK(0, "--max-peak", "1G");
}

Test(check, a_wrapper_that_calls_exec_needs_no_scan) {
  assert_ok(RECORD("--", "sh", "-c", "exec \"$0\"", program("workflow/shop")));
  CHECK(0, "--max-lost", "300");
  CHECK(1, "--max-lost", "299");
}

Test(check, a_program_that_never_allocates_loses_nothing) {
  assert_ok(RECORD("--", "true"));
  CHECK(0, "--max-lost", "0");
}

/* `yes` dies of SIGPIPE, with its output buffer allocated. */
Test(check, what_a_killed_helper_held_must_fit_or_be_suppressed) {
  assert_ok(RECORD("--", "env", "--default-signal", "sh", "-c", "yes | \"$0\"",
                   program("workflow/shop")));
  json_t *report = parse_json(CHECK(1, "--max-lost", "300", "--json").out);
  assert_contains(json_string_value(json_at(report, "limits.0.doubt")), "yes (pid");
  CHECK(0, "--max-lost", "1M");
  write_file("known", "leak:bin/yes\n");
  CHECK(0, "--max-lost", "300", "--suppressions", "known");
  CHECK(1, "--max-lost", "299", "--suppressions", "known");
}

Test(check, a_crash_with_no_scan_at_all_never_passes) {
  RECORD("--", "sh", "-c", "kill -KILL $$");
  assert_contains(CHECK(1, "--max-lost", "1G").out, "before any scan");
}

Test(check, an_incomplete_recording_never_passes) {
  record_shop();
  assert_ok(RUN("truncate", "--size=-10", files_matching(RECORDING "/*.lz4")[0]));
  assert_contains(CHECK(1, "--max-peak", "1G").out, "events may be missing");
}

/* `script` prints the pid whose first trace is then taken away. */
static void assert_trace_is_missed(const char *script) {
  long pid = strtol(assert_ok(RECORD("--", "sh", "-c", script)).out, NULL, 10);
  CHECK(0, "--max-peak", "1G");
  assert_ok(RUN("rm", formatted(RECORDING "/%ld.1.lz4", pid)));
  assert_contains(CHECK(1, "--max-peak", "1G").err, "is missing");
  CHECK(1, "--max-lost", "1G");
}

Test(check, never_passes_without_the_parent_of_a_fork) {
  assert_trace_is_missed("echo $$; (:); :");
}

Test(check, never_passes_without_the_parent_of_a_spawned_program) {
  assert_trace_is_missed("echo $$; env true; :");
}

Test(check, never_passes_without_the_image_before_an_exec) {
  assert_trace_is_missed("echo $$; exec true");
}

Test(check, never_passes_without_the_shell_of_system_or_popen) {
  for (Arguments call = ARGS("system", "popen"); *call; call++) {
    assert_ok(RECORD("--", program("hosts/shell_children"), *call));
    CHECK(0, "--max-peak", "1G");
    assert_ok(RUN("sh", "-c", "for last in " RECORDING "/*.2.lz4; do rm ${last%.2.lz4}.*; done"));
    assert_contains(CHECK(1, "--max-peak", "1G").err, "popen()");
    assert_ok(RUN("rm", "-r", RECORDING, "elsewhere"));
  }
}

Test(check, mistakes_never_pass) {
  record_shop();
  CHECK(2, "--json");
  assert_contains(CHECK(2, "--max-peak", "lots").err, "--max-peak");
  assert_contains(CHECK(2, "--budget", "64k").err, "CATEGORY=BYTES");
  assert_contains(CHECK(2, "--budget", "shpo=64k").err, "'shop'");
}
