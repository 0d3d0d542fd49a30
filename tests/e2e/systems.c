/* Systems that differ from the usual: a glibc that the scan does not understand, and gVisor. */
#include "harness/harness.h"

#define MIB (INT64_C(1) << 20)

static const char *verdict_of(json_t *leaks, const char *function) {
  size_t index;
  json_t *site;
  json_array_foreach(json_at(leaks, "sites"), index, site) {
    if (site_matches(site, function)) return string_at(site, "verdict");
  }
  return "absent";
}

static json_t *leaks(void) { return REPORT("leaks", RECORDING, "--limit", "0"); }

static json_t *ledger_at_exit(void) {
  json_t *report = REPORT("fragmentation", RECORDING, "--at", "end");
  cr_assert(json_is_true(json_at(report, "measured")));
  return report;
}

static void record_strange(const char *oddity) {
  assert_ok(RECORD("--", program("scans/strange_glibc"), oddity));
}

static void expect_pinned_heap(void) {
  cr_expect_gt(integer_at(ledger_at_exit(), "gap_bytes"), 70 * MIB);
}

Test(glibc, this_one_is_understood) {
  record_strange("none");
  cr_expect_str_eq(verdict_of(leaks(), "drop_in_frame"), "lost");
  cr_expect_str_eq(warnings_of(leaks()), "");
  expect_pinned_heap();
  cr_expect(json_is_integer(json_at(ledger_at_exit(), "tcache_bytes")));
}

Test(glibc, its_tunables_do_not_hide_it) {
  g_setenv("GLIBC_TUNABLES",
           "glibc.malloc.hugetlb=2:glibc.malloc.tcache_count=0:glibc.malloc.arena_max=3", TRUE);
  record_strange("none");
  cr_expect_str_eq(verdict_of(leaks(), "drop_in_frame"), "lost");
  expect_pinned_heap();
}

Test(glibc, a_heap_with_unknown_arenas_is_not_called_healthy) {
  record_strange("arenas");
  json_t *report = ledger_at_exit();
  cr_expect(json_is_null(json_at(report, "healthy")));
  cr_expect(json_is_null(json_at(report, "gap_bytes")));
  assert_contains(string_at(report, "finding"), "not understood");
  assert_contains(warnings_of(report), "cannot be known");
  assert_lacks(assert_ok(HEAPLEDGER("summary", RECORDING)).out, "healthy");
  cr_expect_str_eq(verdict_of(leaks(), "pin_heaps"), "reachable");
}

Test(glibc, what_an_unknown_stack_holds_is_not_called_reachable) {
  record_strange("threads");
  json_t *report = leaks();
  cr_expect_str_eq(verdict_of(report, "drop_in_frame"), "possible");
  cr_expect_str_eq(verdict_of(report, "pin_heaps"), "reachable");
  assert_contains(warnings_of(report), "thread stacks were not found");
  expect_pinned_heap();
}

Test(glibc, a_main_arena_without_brk_is_understood) {
  record_strange("no-brk");
  cr_expect(json_is_false(json_at(ledger_at_exit(), "healthy")));
}

/* The sandbox sees the host's files, and writes to them. */
static Outcome run_in_gvisor(Arguments command) {
  Arguments sandbox = ARGS("runsc", "--root", scratch_directory(), "--panic-log",
                           formatted("%s/panic", scratch_directory()), "--network=none",
                           "--rootless", "do", "--force-overlay=false");
  require_command("runsc");
  if (run_command(joined(sandbox, ARGS("true"))).status != 0)
    cr_skip_test("gVisor does not run here");
  Outcome outcome = run_command(joined(sandbox, command));
  /* Built by a Go that is newer than itself, it misreads the number of its own goroutine. */
  if (count_files("panic") && strstr(read_file("panic", NULL), "assertTaskGoroutine"))
    cr_skip_test("this build of gVisor fails its own assertion");
  return outcome;
}

Test(gvisor, a_scan_leaves_a_reservation_untouched) {
  assert_ok(run_in_gvisor(RECORD_ARGS("--", program("scans/reservation"))));
  json_t *report = leaks();
  cr_expect_str_eq(verdict_of(report, "keep_in_reservation"), "reachable");
  cr_expect_str_eq(verdict_of(report, "drop"), "lost");
  cr_expect_lt(integer_at(REPORT("summary", RECORDING), "processes.0.peak_resident_bytes"),
               100 * MIB);
}

/* Under a shell, since pid 1 has the keeper for a child, and the program looks for any with __WALL.
 */
Test(gvisor, a_scan_cuts_no_call_short) {
  Arguments shell = ARGS("sh", "-c", "\"$@\"; exit $?", "sh");
  assert_ok(run_in_gvisor(joined(shell, RECORD_ARGS("--", program("scans/sleepers"), "5"))));
}
