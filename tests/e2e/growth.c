/* `growth` names what keeps growing in a busy server, and nothing else. */
#include "base/units.h"
#include "harness/trace_builder.h"

enum { CACHE_BYTES = 300 * 100 * 200 };

#define SERVE(...) assert_ok(RECORD("--no-scan", "--", program("growth/server"), __VA_ARGS__))

static json_t *only_site(json_t *report, const char *pattern) {
  json_t *sites = json_at(report, "sites");
  cr_assert_eq(json_array_size(sites), 1, "%zu sites", json_array_size(sites));
  cr_assert(site_matches(json_at(sites, "0"), pattern));
  return json_at(sites, "0");
}

static json_t *assert_grows(const char *pattern) {
  return only_site(REPORT("growth", RECORDING), pattern);
}

static void assert_nothing_grows(json_t *report) {
  cr_assert_eq(json_array_size(json_at(report, "sites")), 0);
}

static void assert_most_of(json_t *site, int64_t bytes) {
  cr_assert_leq(integer_at(site, "bytes"), bytes);
  cr_assert_geq(integer_at(site, "bytes"), bytes * 8 / 10);
}

Test(growth, a_cache_that_is_freed_at_exit_grows_at_its_true_rate) {
  SERVE("unbounded", "free_all", "for_seconds");
  json_t *site = assert_grows("keep<unbounded");
  assert_most_of(site, CACHE_BYTES);
  cr_assert_eq(integer_at(site, "blocks") * 200, integer_at(site, "bytes"));
  cr_assert_eq(integer_at(site, "live_bytes"), 0);
  cr_assert_float_eq(json_number_value(json_at(site, "bytes_per_allocation")), 200 / 4.0, 2);
  double seconds = (integer_at(site, "end_ns") - integer_at(site, "start_ns")) / 1e9;
  cr_assert_float_eq(json_number_value(json_at(site, "bytes_per_second")) * seconds,
                     integer_at(site, "bytes"), 100);

  const char *text = assert_ok(HEAPLEDGER("growth", RECORDING)).out;
  assert_contains(text, "Memory keeps growing");
  assert_contains(text, "since freed");
}

Test(growth, a_rate_of_under_a_byte_a_second_is_given_by_the_hour) {
  Trace *trace = trace_begin((TraceHeader){.pid = 10});
  trace_stack(trace, STACK(1));
  for (uint64_t i = 1; i <= 2000; i++) {
    trace_time(trace, i * 100 * NS_PER_SECOND);
    trace_allocate(trace, i * 64, 25);
  }
  trace_end(trace);
  const char *rate = string_at(REPORT("growth", RECORDING), "sites.0.rate");
  cr_assert(g_regex_match_simple("^(8[89]|9[01])\\d B/h$", rate, 0, 0), "%s", rate);
}

/* Two processes each take 1 MB a second for 2 s. */
static json_t *growth_of_two(uint32_t second_start) {
  enum { MS = NS_PER_SECOND / 1000 };
  for (int second = 0; second < 2; second++) {
    uint32_t start = second ? second_start : 10;
    Trace *trace = trace_begin((TraceHeader){.pid = start});
    trace_stack(trace, STACK(1));
    for (uint64_t i = 1; i <= 2000; i++) {
      trace_time(trace, start + i * MS);
      trace_allocate(trace, i << 16, 1000);
    }
    trace_end(trace);
  }
  return REPORT("growth", RECORDING);
}

Test(growth, the_rates_of_workers_add_up) {
  json_t *report = growth_of_two(11);
  cr_assert_float_eq(json_number_value(json_at(report, "bytes_per_second")), 2e6, 1e5);
  assert_contains(string_at(report, "finding"), "in this run of");
}

Test(growth, a_restart_does_not_raise_the_rate) {
  json_t *report = growth_of_two(2100000000);
  cr_assert_float_eq(json_number_value(json_at(report, "bytes_per_second")), 1e6, 1e5);
  assert_contains(string_at(report, "finding"), "in several runs of up to");
}

/* Grows for 1.5 s, frees nine tenths, and exits so much later. */
static json_t *growth_of_job(uint64_t milliseconds, bool allocates) {
  enum { BLOCKS = 1500, MS = NS_PER_SECOND / 1000 };
  Trace *trace = trace_begin((TraceHeader){.pid = 10});
  trace_stack(trace, STACK(1));
  for (uint64_t i = 1; i <= BLOCKS; i++) {
    trace_time(trace, i * MS);
    trace_allocate(trace, i << 16, 10000);
  }
  for (uint64_t i = 1; i <= BLOCKS; i++)
    if (i % 10) trace_free(trace, i << 16);
  trace_stack(trace, STACK(2));
  for (uint64_t i = 1; i <= milliseconds; i++) {
    trace_time(trace, (BLOCKS + i) * MS);
    if (!allocates) continue;
    trace_allocate(trace, 64, 50);
    trace_free(trace, 64);
  }
  trace_end(trace);
  json_t *report = REPORT("growth", RECORDING);
  cr_assert_gt(integer_at(report, "sites.0.bytes"), BLOCKS * 10000 * 9 / 10);
  return report;
}

static void assert_given_back(json_t *report) {
  cr_assert_str_eq(string_at(report, "status"), "unknown");
  assert_contains(string_at(report, "finding"), "freed again while the program ran on");
}

Test(growth, what_is_freed_on_the_way_out_has_grown) {
  cr_assert_str_eq(string_at(growth_of_job(100, true), "status"), "trouble");
}

Test(growth, a_job_that_frees_most_and_waits_is_not_growing) {
  assert_given_back(growth_of_job(800, false));
}

Test(growth, a_job_that_frees_most_and_works_on_is_not_growing) {
  assert_given_back(growth_of_job(300, true));
}

Test(growth, a_running_process_that_has_freed_it_all_is_not_growing) {
  Child *server = child_start(
      PRELOAD_ARGS(program("growth/server"), "unbounded", "for_seconds", "flush", "then_wait"));
  child_await(server, "ready");
  assert_given_back(REPORT("growth", RECORDING));
  assert_ok(child_finish(server));
}

Test(growth, a_teardown_that_allocates_hides_nothing) {
  SERVE("unbounded", "tear_down");
  assert_most_of(assert_grows("unbounded"), CACHE_BYTES);
}

Test(growth, slight_growth_is_listed_but_raises_no_alarm) {
  SERVE("trickle", "for_seconds");
  assert_grows("trickle");
  assert_contains(assert_ok(HEAPLEDGER("growth", RECORDING)).out, "Memory hardly grows");
  cr_assert_null(strstr(assert_ok(HEAPLEDGER("summary", RECORDING)).out, " growing in this run"));
}

Test(growth, the_commands_of_a_script_do_not_add_up_to_growth) {
  Trace *script = trace_begin((TraceHeader){.pid = 10});
  for (uint32_t pid = 11; pid <= 12; pid++) {
    Trace *command = trace_begin((TraceHeader){.pid = pid, .forked_from = script});
    trace_stack(command, STACK(1));
    for (uint64_t i = 1; i <= 2000; i++) {
      trace_time(command, i * 10 * NS_PER_US);
      trace_allocate(command, i * 4096, 4000);
    }
    trace_end(command);
  }
  trace_time(script, 2 * NS_PER_SECOND);
  trace_end(script);
  assert_nothing_grows(REPORT("growth", RECORDING));
  cr_assert_gt(integer_at(REPORT("growth", RECORDING, "--pid", "11"), "sites.0.bytes"), 0);
}

Test(growth, a_steady_server_is_called_steady) {
  SERVE("steady", "for_seconds");
  assert_nothing_grows(REPORT("growth", RECORDING));
  assert_contains(assert_ok(HEAPLEDGER("growth", RECORDING)).out, "Nothing keeps growing");
}

Test(growth, a_plateau_grows_only_until_it_is_reached) {
  SERVE("plateau");
  assert_nothing_grows(REPORT("growth", RECORDING));
}

Test(growth, a_burst_is_no_growth) {
  SERVE("burst");
  assert_nothing_grows(REPORT("growth", RECORDING));
}

Test(growth, loading_before_a_quiet_life_is_no_growth) {
  assert_ok(RECORD("--no-scan", "--", program("growth/loader")));
  assert_nothing_grows(REPORT("growth", RECORDING));
}

Test(growth, may_start_late) {
  SERVE("late");
  assert_most_of(assert_grows("late"), CACHE_BYTES * 45 / 100);
}

Test(growth, shows_under_a_larger_sawtooth_of_the_same_site) {
  SERVE("under_sawtooth");
  assert_grows("under_sawtooth");
}

Test(growth, of_a_container_through_realloc) {
  SERVE("by_realloc");
  assert_grows("by_realloc");
}

Test(growth, of_a_container_through_copies) {
  SERVE("by_copy");
  assert_grows("by_copy");
}

Test(growth, spread_over_thousands_of_stacks_is_one_site) {
  SERVE("spread");
  json_t *site = assert_grows("keep<unbounded<descend");
  assert_most_of(site, CACHE_BYTES);
  cr_assert_gt(integer_at(site, "stacks"), 8000);
}

Test(growth, of_a_container_that_moves_from_stack_to_stack) {
  SERVE("spread_container");
  assert_grows("by_realloc<descend");
}

Test(growth, a_bounded_cache_with_ever_new_stacks_is_no_growth) {
  SERVE("spread_bounded");
  assert_nothing_grows(REPORT("growth", RECORDING));
}

Test(growth, idle_time_after_the_requests_hides_nothing) {
  SERVE("unbounded", "then_idle");
  assert_most_of(assert_grows("unbounded"), CACHE_BYTES);
}

Test(growth, a_run_too_short_for_the_clock) {
  SERVE("unbounded", "hurried");
  assert_most_of(assert_grows("unbounded"), CACHE_BYTES);
}

Test(growth, is_listed_under_the_process_that_grows) {
  SERVE("unbounded", "in_child");
  json_t *site = assert_grows("unbounded");
  const char *pid = formatted("%d", (int)integer_at(site, "pid"));
  json_t *child = REPORT("summary", RECORDING, "--pid", pid);
  cr_assert_gt(integer_at(child, "processes.0.live_bytes"), CACHE_BYTES);
}

Test(growth, of_a_running_process) {
  Child *server =
      child_start(PRELOAD_ARGS(program("growth/server"), "unbounded", "then_wait", "free_all"));
  child_await(server, "ready");
  cr_assert_eq(integer_at(assert_grows("unbounded"), "live_bytes"), CACHE_BYTES);
  assert_ok(child_finish(server));
}

Test(growth, of_mappings_is_on_their_own_heap) {
  SERVE("mappings");
  assert_nothing_grows(REPORT("growth", RECORDING, "--heap", "malloc"));
  assert_most_of(only_site(REPORT("growth", RECORDING, "--heap", "mmap"), "mappings"),
                 300 * 64 * 1024);
}

Test(growth, up_to_a_moment) {
  SERVE("plateau");
  only_site(REPORT("growth", RECORDING, "--function", "plateau", "--at", "peak"), "plateau");
}

Test(growth, up_to_a_time_leaves_out_the_processes_that_start_later) {
  assert_ok(RECORD("--no-scan", "--", "sh", "-c",
                   "sleep 1; \"$0\" unbounded for_seconds; :", program("growth/server")));
  cr_assert_gt(sum_matching(json_at(REPORT("growth", RECORDING), "sites"), "unbounded", "bytes"),
               0);
  json_t *early = REPORT("growth", RECORDING, "--at", "900ms");
  cr_assert_eq(sum_matching(json_at(early, "sites"), "unbounded", "bytes"), 0);
}
