/* No false all-clear and no false alarm, and every report gives the same status. */
#include "common/format/scan.h"
#include "harness/trace_builder.h"

#include <signal.h>

#define SCENES program("status/scenes")

enum { GROWN_BYTES = 300 * (64 << 10) };

static json_t *finding_of(json_t *report, const char *command) {
  size_t index = 0;
  json_t *finding = NULL;
  json_array_foreach(json_at(report, "findings"), index, finding) {
    if (g_str_equal(string_at(finding, "command"), command)) return finding;
  }
  cr_assert_fail("no finding of %s", command);
  return NULL;
}

/* What the page has on the whole recording. */
static json_t *page_data(void) {
  static const char opening[] = "type=\"application/json\">";
  assert_ok(HEAPLEDGER("html", RECORDING, "-o", "page.html"));
  char *data = strstr(read_file("page.html", NULL), opening) + strlen(opening);
  *strchr(data, '<') = '\0';
  return json_at(parse_json(data), "reports.0");
}

static void expect_check_agrees(const char *leaks) {
  json_t *check = parse_json(HEAPLEDGER("check", RECORDING, "--max-lost", "0", "--json").out);
  const char *outcome = g_str_equal(leaks, "trouble") ? "exceeded"
                        : g_str_equal(leaks, "clear") ? "ok"
                                                      : "unknown";
  cr_expect_str_eq(string_at(check, "limits.0.outcome"), outcome);
}

static void expect_status(json_t *report, const char *command, const char *status) {
  cr_expect_str_eq(string_at(report, "status"), status, "%s is not %s: %s", command, status,
                   json_dumps(report, 0));
  if (!g_str_equal(status, "unknown")) return;
  cr_expect_str_not_empty(string_at(report, "doubts.0.reason"));
  cr_expect_str_not_empty(string_at(report, "doubts.0.remedy"));
}

/* In the report itself, in `summary`, on the page and in `check`. */
static void expect_statuses(const char *leaks, const char *growth, const char *fragmentation) {
  json_t *summary = REPORT("summary", RECORDING), *page = page_data();
  const char *commands[] = {"leaks", "growth", "fragmentation"};
  const char *statuses[] = {leaks, growth, fragmentation};
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
    expect_status(REPORT(commands[i], RECORDING), commands[i], statuses[i]);
    expect_status(finding_of(summary, commands[i]), commands[i], statuses[i]);
    expect_status(finding_of(page, commands[i]), commands[i], statuses[i]);
  }
  expect_check_agrees(leaks);
}

static void expect_most_of_growth(int64_t bytes) {
  cr_expect(bytes > GROWN_BYTES * 7 / 10 && bytes < GROWN_BYTES * 12 / 10, "%ld bytes", bytes);
}

Test(status, a_healthy_server_is_clear) {
  assert_ok(RECORD("--", SCENES, "healthy"));
  expect_statuses("clear", "clear", "clear");
  Outcome summary = assert_ok(HEAPLEDGER("summary", RECORDING));
  assert_lacks(summary.out, "not known");
  cr_assert_str_empty(summary.err);
}

Test(status, a_cache_grows_but_does_not_leak) {
  assert_ok(RECORD("--", SCENES, "cache"));
  expect_statuses("clear", "trouble", "clear");
  json_t *growth = REPORT("growth", RECORDING);
  cr_assert_str_eq(string_at(growth, "sites.0.heap"), "malloc");
  cr_assert(json_is_null(json_at(growth, "unexplained_rise")));
  assert_contains(
      string_at(finding_of(REPORT("summary", RECORDING), "growth"), "text"),
      formatted("100%% of it is held from %s", string_at(growth, "sites.0.root.description")));
}

Test(status, mappings_that_pile_up_are_found_with_no_option) {
  assert_ok(RECORD("--", SCENES, "mappings"));
  expect_statuses("unknown", "trouble", "clear");
  json_t *growth = REPORT("growth", RECORDING), *site = json_at(growth, "sites.0");
  cr_assert(site_matches(site, "keep_mapping"));
  cr_assert_str_eq(string_at(site, "heap"), "mmap");
  expect_most_of_growth(integer_at(site, "bytes"));
  const char *late = formatted("%ldms", integer_at(growth, "duration_ns") / 1000000 * 4 / 5);
  expect_status(REPORT("growth", RECORDING, "--at", late), "growth --at", "trouble");
  expect_status(REPORT("growth", RECORDING, "--heap", "malloc"), "growth of malloc", "clear");
  assert_ok(HEAPLEDGER("check", RECORDING, "--max-lost", "0", "--heap", "malloc"));
}

Test(status, mappings_that_stop_while_the_work_goes_on_are_a_warm_up) {
  assert_ok(RECORD("--", SCENES, "warm_up"));
  expect_statuses("clear", "clear", "clear");
}

Test(status, mappings_that_stop_only_with_the_load_are_not_cleared) {
  assert_ok(RECORD("--", SCENES, "mappings_then_timers"));
  expect_statuses("unknown", "unknown", "clear");
  cr_assert(site_matches(json_at(REPORT("growth", RECORDING), "sites.0"), "keep_mapping"));
}

Test(status, mappings_that_a_short_run_leaves_behind_are_not_cleared) {
  assert_ok(RECORD("--", SCENES, "mappings_at_once"));
  expect_status(REPORT("leaks", RECORDING), "leaks", "unknown");
  expect_check_agrees("unknown");
}

Test(status, mappings_that_come_too_late_to_raise_a_floor_are_not_cleared) {
  assert_ok(RECORD("--", SCENES, "last_mappings"));
  expect_status(REPORT("leaks", RECORDING), "leaks", "unknown");
}

Test(status, a_teardown_hides_no_late_rise_of_rss) {
  assert_ok(RECORD("--", SCENES, "slowing_bump"));
  expect_status(REPORT("growth", RECORDING), "growth", "unknown");
}

Test(status, a_job_that_leaves_its_mappings_behind_is_not_cleared) {
  assert_ok(RECORD("--", SCENES, "untidy_suite"));
  expect_statuses("unknown", "unknown", "clear");
}

Test(status, what_grew_in_a_job_is_in_the_summary_too) {
  assert_ok(RECORD("--", SCENES, "caching_suite"));
  expect_statuses("clear", "unknown", "clear");
  int64_t grown = integer_at(REPORT("growth", RECORDING), "grown_bytes");
  cr_expect_gt(grown, 0);
  cr_expect_eq(integer_at(REPORT("summary", RECORDING), "growth_bytes"), grown);
  assert_contains(assert_ok(HEAPLEDGER("summary", RECORDING)).out, "Memory grew by");
}

Test(status, a_job_that_piles_up_a_small_part_of_its_heap_is_quiet) {
  assert_ok(RECORD("--", SCENES, "compiler"));
  json_t *growth = REPORT("growth", RECORDING);
  cr_expect_str_eq(string_at(growth, "status"), "unknown");
  cr_expect_gt(integer_at(growth, "grown_bytes"), 0);
  cr_expect_null(strstr(assert_ok(HEAPLEDGER("summary", RECORDING)).out, "grew"));
}

Test(status, a_job_that_unmaps_them_does_not_leak) {
  assert_ok(RECORD("--", SCENES, "tidy_suite"));
  expect_statuses("clear", "unknown", "clear");
}

Test(status, a_pool_and_the_blocks_under_it_count_once) {
  assert_ok(RECORD("--", SCENES, "pool"));
  json_t *growth = REPORT("growth", RECORDING);
  assert_contains(until_test_ends(json_dumps(json_at(growth, "sites"), JSON_COMPACT)),
                  "\"heap\":\"entries\"");
  expect_most_of_growth(integer_at(growth, "grown_bytes"));
}

static void expect_rise_in(const char *row) {
  json_t *rise = json_at(REPORT("growth", RECORDING), "unexplained_rise");
  cr_expect_str_eq(string_at(rise, "row"), row);
  expect_most_of_growth(integer_at(rise, "bytes"));
  assert_contains(assert_ok(HEAPLEDGER("summary", RECORDING)).out, "explains");
}

Test(status, an_allocator_of_its_own_shows_in_rss) {
  assert_ok(RECORD("--", SCENES, "bump"));
  expect_statuses("unknown", "unknown", "clear");
  expect_rise_in("mappings");
}

Test(status, even_if_the_program_never_calls_malloc) {
  assert_ok(RECORD("--", SCENES, "silent"));
  expect_status(REPORT("growth", RECORDING), "growth", "unknown");
  expect_rise_in("mappings");
}

Test(status, a_shared_buffer_that_is_paged_in_is_no_leak) {
  assert_ok(RECORD("--", SCENES, "shared"));
  expect_statuses("clear", "unknown", "clear");
  expect_rise_in("files");
}

Test(status, thin_samples_clear_nothing) {
  assert_ok(RECORD("--sample", "1GiB", "--", SCENES, "healthy"));
  expect_statuses("unknown", "unknown", "unknown");
}

Test(status, a_recording_that_stopped_clears_nothing) {
  assert_ok(RECORD("--max-size", "1MiB", "--", program("subjects/server"), "1500000"));
  expect_statuses("unknown", "unknown", "unknown");
}

Test(status, a_snapshot_says_nothing_of_later_blocks) {
  require_snapshots();
  Child *child = child_start(RECORD_ARGS("--", SCENES, "leak_later"));
  long pid = child_await(child, "ready");
  assert_ok(HEAPLEDGER("snapshot", formatted("%ld", pid)));
  json_t *leaks = REPORT("leaks", RECORDING);
  expect_status(leaks, "leaks", "clear");
  cr_expect(json_is_true(json_at(leaks, "running")) && json_is_false(json_at(leaks, "incomplete")));
  cr_expect_str_empty(warnings_of(leaks));
  assert_contains(assert_status(HEAPLEDGER("check", RECORDING, "--max-lost", "1G"), 1).out,
                  "still running");

  child_send(child, "\n");
  child_await(child, "ready");
  kill((pid_t)pid, SIGKILL);
  child_finish(child);
  leaks = REPORT("leaks", RECORDING);
  expect_status(leaks, "leaks", "unknown");
  expect_most_of_growth(integer_at(leaks, "doubts.0.bytes"));
  expect_check_agrees("unknown");
  expect_status(REPORT("leaks", RECORDING, "--at", "snapshot:1"), "leaks --at", "clear");
}

Test(status, an_early_snapshot_hides_no_later_gap) {
  require_snapshots();
  Child *child = child_start(RECORD_ARGS("--", SCENES, "fragment_later"));
  snapshot_when_ready(child);
  assert_ok(child_finish(child));
  expect_status(REPORT("fragmentation", RECORDING), "fragmentation", "trouble");
  expect_status(finding_of(REPORT("summary", RECORDING), "fragmentation"), "summary", "trouble");
  expect_status(REPORT("fragmentation", RECORDING, "--at", "snapshot:1"), "--at", "clear");
}

Test(status, the_last_of_healthy_snapshots_is_shown) {
  require_snapshots();
  Child *child = child_start(RECORD_ARGS("--", SCENES, "leak_later"));
  const char *pid = formatted("%ld", child_await(child, "ready"));
  for (int i = 0; i < 2; i++) assert_ok(HEAPLEDGER("snapshot", pid));
  cr_expect_eq(integer_at(REPORT("fragmentation", RECORDING), "moment.snapshot"), 2);
  child_send(child, "\n\n");
  child_finish(child);
}

Test(status, a_leak_is_trouble_everywhere_and_a_short_run_shows_no_growth) {
  assert_ok(RECORD("--", SCENES, "leak_at_once"));
  expect_statuses("trouble", "unknown", "clear");
}

Test(status, a_mistyped_filter_clears_nothing) {
  assert_ok(RECORD("--", SCENES, "healthy"));
  for (Arguments command = ARGS("leaks", "growth", "fragmentation"); *command; command++)
    expect_status(REPORT(*command, RECORDING, "--thread", "nobody"), *command, "unknown");
}

Test(status, what_a_shell_holds_at_exec_is_no_warning) {
  assert_ok(RECORD("--", "env", "LC_ALL=C", "bash", "-c", "\"$0\"; \"$0\"; true", SCENES));
  json_t *leaks = REPORT("leaks", RECORDING);
  cr_expect_str_empty(warnings_of(leaks));
  cr_expect_eq(json_array_size(json_at(leaks, "doubts")), 0);
}

Test(status, an_exec_clears_nothing_that_piled_up_before) {
  assert_ok(RECORD("--", SCENES, "restart"));
  expect_statuses("unknown", "trouble", "clear");
}

Test(status, a_heap_that_doubles_at_the_very_end_is_in_the_summary) {
  assert_ok(RECORD("--", SCENES, "last_blocks"));
  expect_statuses("clear", "unknown", "clear");
  assert_contains(assert_ok(HEAPLEDGER("summary", RECORDING)).out, "Whether memory keeps growing");
}

Test(status, a_worker_with_a_title_keeps_its_name) {
  assert_ok(RECORD("--", SCENES, "title"));
  json_t *summary = REPORT("summary", RECORDING);
  cr_assert_str_eq(string_at(summary, "processes.0.name"), "scenes");
  cr_assert_str_eq(string_at(summary, "processes.1.name"), "scenes");
}

Test(status, a_compiler_is_not_in_trouble_for_growing) {
  require_command("c++");
  write_file("words.cpp",
             "#include <regex>\nbool f(char *s) { return regex_match(s, std::regex(s)); }\n");
  /* The assembler has one long phase, which does count as growth on a slow machine. So does the
   * compiler's last, if the machine slows down just then. */
  const char *status = "trouble";
  for (int tries = 0; tries < 3 && g_str_equal(status, "trouble"); tries++) {
    assert_ok(RUN("rm", "-rf", RECORDING));
    assert_ok(RECORD("--no-scan", "--", "c++", "-S", "words.cpp"));
    status = string_at(REPORT("growth", RECORDING), "status");
  }
  cr_assert_str_neq(status, "trouble");
}

/* A live block fills three resident pages, in a mapping that says it has one. */
static void write_scan_that_overclaims(void) {
  enum { HEAP = 0x100000, PAGE = SCAN_PAGE_BYTES };
  Trace *trace = trace_begin((TraceHeader){.pid = 10});
  trace_stack(trace, STACK(1));
  trace_allocate(trace, HEAP, 3 * PAGE);
  const uint8_t runs[] = {3 << PAGE_STATE_BITS | PAGE_RESIDENT};
  uint8_t records[256];
  uint8_t *end = put_record(
      records, (RecordType)SCAN_RECORD_MAPPING,
      FIELDS(NUMBER(HEAP), NUMBER(3 * PAGE), NUMBER(MAPPING_WRITABLE), NUMBER(0), NUMBER(PAGE)));
  end = put_record(end, (RecordType)SCAN_RECORD_PAGES,
                   FIELDS(NUMBER(HEAP), BYTES(runs, sizeof runs)));
  end = put_record(end, (RecordType)SCAN_RECORD_END, NULL, 0);
  trace_scan(trace, records, end - records);
  trace_end(trace);
}

Test(status, a_ledger_that_counts_more_than_rss_shows_it_and_is_not_clear) {
  write_scan_that_overclaims();
  json_t *report = parse_json(assert_ok(HEAPLEDGER("fragmentation", RECORDING, "--json")).out);
  cr_expect_eq(integer_at(report, "overclaimed_bytes"), 2 * SCAN_PAGE_BYTES);
  expect_status(report, "fragmentation", "unknown");
  Outcome text = assert_ok(HEAPLEDGER("fragmentation", RECORDING));
  assert_contains(text.out, "beyond RSS");
  assert_lacks(text.out, "healthy");
  assert_contains(text.err, "more than was resident");
}
