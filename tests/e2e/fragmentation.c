/* The ledger, the culprit and the advice, on heaps whose truth is known. */
#include "harness/harness.h"

#include <sys/prctl.h>

#define MIB (INT64_C(1) << 20)
static const char *scenes = "fragmentation/scenes"; /* Each test has a process of its own. */
#define SCENES program(scenes)

typedef struct {
  json_t *report;
  int64_t resident, trimmed, left; /* Anonymous bytes: before a trim, by it, and after it. */
} Measured;

static int64_t number_after(const char *text, const char *word) {
  const char *found = strstr(text, word);
  cr_assert(found, "no '%s' in %s", word, text);
  return g_ascii_strtoll(found + strlen(word), NULL, 10);
}

static Measured measure_with(const char *setting, Arguments words) {
  require_snapshots();
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* Or the scene may get huge pages before its main(). */
  Child *child = child_start(joined(RECORD_ARGS("--", "env", setting, SCENES), words));
  Measured measured = {.resident = child_await(child, "resident")};
  snapshot_when_ready(child);
  measured.trimmed = child_await(child, "trimmed");
  measured.left = child_await(child, "left");
  assert_ok(child_finish(child));
  measured.report = REPORT("fragmentation", RECORDING, "--limit", "0");
  return measured;
}

#define MEASURE(...) measure_with("A=1", ARGS(__VA_ARGS__))

/* The same scene with no snapshot, and no exit scan. */
static json_t *estimate_with(const char *setting, Arguments words) {
  assert_ok(RUN("rm", "-rf", RECORDING));
  assert_ok(run_command(joined(RECORD_ARGS("--no-scan", "--", "env", setting, SCENES), words)));
  json_t *report = REPORT("fragmentation", RECORDING);
  cr_expect(json_is_false(json_at(report, "measured")));
  return report;
}

static json_t *find_by(json_t *report, const char *list, const char *key, const char *value) {
  size_t index;
  json_t *element;
  json_array_foreach(json_at(report, list), index, element) {
    if (strcmp(string_at(element, key), value) == 0) return element;
  }
  return NULL;
}

static int64_t row(json_t *report, const char *key) {
  return integer_at(find_by(report, "ledger", "key", key), "bytes");
}

static void expect_near(const char *what, int64_t found, int64_t truth) {
  cr_expect(llabs(found - truth) <= MAX(truth / 10, 2 * MIB), "%s is %ld, and not about %ld", what,
            found, truth);
}

static void expect_culprit(json_t *report, const char *culprit) {
  int64_t resident = integer_at(report, "resident_bytes");
  cr_expect_eq(sum_of(json_at(report, "ledger"), "bytes"), resident);
  json_t *pinning = json_at(report, "pinning");
  if (culprit)
    cr_expect(site_matches(json_at(pinning, "0"), culprit), "%s", string_at(report, "finding"));
  else
    cr_expect_lt(sum_of(pinning, "pinned_bytes"), resident / 20, "%s",
                 string_at(report, "finding"));
}

static void expect_explained(Measured measured) {
  json_t *report = measured.report;
  cr_expect(json_is_true(json_at(report, "measured")));
  cr_expect_lt(integer_at(report, "unexplained_bytes"), MIB);
  expect_near("anonymous RSS", integer_at(report, "resident_bytes") - row(report, "files"),
              measured.resident);
}

static json_t *check_scene(Arguments words, const char *culprit) {
  Measured measured = measure_with("A=1", words);
  expect_explained(measured);
  expect_near("trimmable", integer_at(measured.report, "trimmable_bytes"), measured.trimmed);
  expect_culprit(measured.report, culprit);

  json_t *estimated = estimate_with("A=1", words);
  expect_culprit(estimated, culprit);
  expect_near("the estimated gap", integer_at(estimated, "gap_bytes"),
              integer_at(measured.report, "gap_bytes"));
  return measured.report;
}

static void expect_healthy(json_t *report) {
  cr_expect(json_is_true(json_at(report, "healthy")));
  cr_expect_eq(json_array_size(json_at(report, "advice")), 0);
  assert_contains(string_at(report, "finding"), "healthy");
}

Test(ledger, survivors_pin_their_pages_and_a_dense_site_is_not_blamed) {
  json_t *report = check_scene(ARGS("pinned_pages"), "survive");
  json_t *pinning = json_at(report, "pinning");
  expect_near("pinned", integer_at(pinning, "0.pinned_bytes"), 10000L * 15 * 256);
  cr_expect_lt(sum_matching(pinning, "build_index", "pinned_bytes"), MIB / 16);
  cr_expect_eq(integer_at(report, "live_bytes"), 12000 * 800 + 10000 * 240);
  cr_expect_eq(sum_matching(json_at(report, "resident_sites"), "build_index", "resident_bytes"),
               12000 * 800);
  assert_contains(until_test_ends(json_dumps(json_at(pinning, "0.neighbour_stack"), 0)),
                  "load_rows");
  cr_expect_gt(integer_at(pinning, "0.mean_age_ns"),
               integer_at(pinning, "0.neighbour_lifetime_ns"));
  cr_expect_geq(sum_of(json_at(report, "gaps"), "count"), 9990);
}

Test(ledger, scattered_survivors_are_blamed_before_the_dense_site_above_them) {
  check_scene(ARGS("scattered_under_index"), "survive");
}

Test(ledger, one_block_pins_all_that_lies_beneath_it) {
  json_t *report = check_scene(ARGS("top_survivor"), "survive");
  expect_near("beneath", integer_at(report, "pinning.0.pinned_beneath_bytes"), 25000L * 3008);
  expect_near("the largest gap", integer_at(report, "largest_gap.bytes"), 25000L * 3008);
}

Test(ledger, it_does_so_across_the_heaps_of_a_threads_arena) {
  json_t *report = check_scene(ARGS("top_survivor", "thread"), "survive");
  expect_near("pinned", integer_at(report, "pinning.0.pinned_bytes"), 25000L * 3008);
}

Test(ledger, a_trim_leaves_the_tops_of_threads_arenas) {
  json_t *report = check_scene(ARGS("arena_tops"), NULL);
  expect_near("tops", integer_at(report, "arena_top_bytes"), 3 * 8000L * 2016);
  cr_expect_eq(json_array_size(json_at(report, "arenas")), 4);
  cr_expect_str_eq(string_at(report, "arenas.3.threads.0.name"), "batch");
}

Test(ledger, tcache_alone_can_hold_the_top) {
  json_t *report = check_scene(ARGS("cached_top", "thread"), NULL);
  expect_near("beneath tcache", integer_at(report, "beneath_tcache_bytes"), 20000L * 2016);
  assert_contains(string_at(report, "finding"), "tcache");
  json_t *estimated = REPORT("fragmentation", RECORDING);
  expect_near("the estimate", integer_at(estimated, "trimmable_bytes"), 20000L * 2016);
}

Test(ledger, a_packed_heap_is_healthy) { expect_healthy(check_scene(ARGS("healthy"), NULL)); }

Test(ledger, untouched_blocks_are_not_resident) {
  json_t *report = check_scene(ARGS("untouched"), NULL);
  expect_healthy(report);
  expect_near("live", row(report, "live"), 32 * MIB);
  cr_expect_eq(row(report, "live") + integer_at(report, "untouched_bytes"),
               integer_at(report, "live_bytes"));
}

Test(ledger, untouched_blocks_in_the_heap_do_not_hide_the_survivor) {
  check_scene(ARGS("survivor_under_reserves"), "survive");
}

Test(ledger, own_mappings_and_globals_have_their_rows) {
  json_t *report = check_scene(ARGS("own_mapping"), NULL);
  expect_healthy(report);
  expect_near("mappings, with the TLS", row(report, "mappings"), 35 * MIB);
  expect_near("globals", row(report, "globals"), 8 * MIB);
  cr_expect(site_matches(json_at(report, "resident_sites.0"), "own_mapping"));
}

Test(ledger, a_raw_mapping_is_the_programs_own) {
  expect_near("mappings", row(MEASURE("raw_mapping").report, "mappings"), 35 * MIB);
}

Test(ledger, large_tls_is_explained_and_does_not_hide_tcache) {
  Measured measured = MEASURE("large_tls", "cached_top");
  expect_explained(measured);
  expect_near("beneath tcache", integer_at(measured.report, "beneath_tcache_bytes"), 20000L * 2016);
}

Test(ledger, a_forked_child_is_pinned_by_its_parents_blocks) {
  json_t *report = check_scene(ARGS("pinned_pages", "fork"), "survive");
  cr_expect_neq(integer_at(report, "pinning.0.pid"), integer_at(report, "pid"));
}

Test(ledger, a_child_picked_by_pid_still_knows_what_its_parent_freed) {
  estimate_with("A=1", ARGS("top_survivor", "fork"));
  json_t *processes = json_at(REPORT("summary", RECORDING), "processes");
  bool first = strcmp(string_at(processes, "0.origin"), "fork") == 0;
  const char *pid = formatted("%ld", integer_at(processes, first ? "0.pid" : "1.pid"));
  json_t *estimated = REPORT("fragmentation", RECORDING, "--pid", pid);
  expect_culprit(estimated, "survive");
  expect_near("pinned", integer_at(estimated, "pinning.0.pinned_bytes"), 25000L * 3008);
}

Test(ledger, a_child_that_only_execs_does_not_answer_for_its_parents_gap) {
  json_t *whole = estimate_with("A=1", ARGS("pinned_pages", "exec", "leave"));
  cr_expect_str_eq(string_at(whole, "status"), "trouble");
  json_t *launched = json_at(REPORT("summary", RECORDING, "--program", "true"), "processes.0");
  cr_expect_neq(integer_at(whole, "pid"), integer_at(launched, "pid"));
  const char *pid = formatted("%ld", integer_at(launched, "pid"));
  cr_expect_str_neq(string_at(REPORT("fragmentation", RECORDING, "--pid", pid), "status"),
                    "trouble");
  json_t *alone = REPORT("fragmentation", RECORDING, "--pid", formatted("%s.1", pid));
  cr_expect_gt(integer_at(alone, "gap_bytes"), 10 * MIB);
}

Test(ledger, a_fragmented_worker_comes_before_its_larger_parent) {
  json_t *report = MEASURE("pinned_pages", "worker").report;
  json_t *asked = REPORT("fragmentation", RECORDING, "--at", "snapshot:1");
  cr_expect_eq(integer_at(asked, "pid"), integer_at(report, "pid"));
  expect_culprit(asked, "survive");
  expect_culprit(estimate_with("A=1", ARGS("pinned_pages", "worker")), "survive");
  const char *text = assert_ok(HEAPLEDGER("summary", RECORDING)).out;
  const char *next = "Next\n(.*keeps growing\n)?  heapledger fragmentation"; /* If it was slow. */
  cr_expect(g_regex_match_simple(next, text, 0, 0), "%s", text);
}

Test(ledger, a_filter_narrows_the_sites_but_not_the_rows) {
  json_t *whole = MEASURE("pinned_pages").report;
  json_t *narrow = REPORT("fragmentation", RECORDING, "--function", "build_index");
  cr_expect(json_equal(json_at(whole, "ledger"), json_at(narrow, "ledger")));
  expect_culprit(narrow, NULL);
  cr_expect_eq(json_array_size(json_at(narrow, "resident_sites")), 1);
}

Test(ledger, the_text_fits_and_has_every_part) {
  MEASURE("pinned_pages", "arena_tops");
  const char *text = assert_ok(HEAPLEDGER("fragmentation", RECORDING)).out;
  for (Arguments part = ARGS("at snapshot 1", "measured by a scan", "Who pins it", "survive",
                             "What would help", "|####", "oooo", "By arena", "By size", "Free gaps",
                             "Resident by site", "Resident by category");
       *part; part++)
    assert_contains(text, *part);
  cr_expect_not(g_regex_match_simple("^.{101}", text, G_REGEX_MULTILINE, 0), "%s", text);
}

Test(ledger, a_sampled_recording_says_what_it_cannot_know) {
  json_t *report = measure_with("HEAPLEDGER_SAMPLE=16k", ARGS("pinned_pages")).report;
  cr_expect(json_is_null(json_at(report, "trimmable_bytes")));
  cr_expect_eq(json_array_size(json_at(report, "pinning")), 0);
  assert_contains(warnings_of(report), "cannot be known");
  expect_near("the heap", row(report, "live") + row(report, "unsplit"), 12000 * 816 + 160000 * 256);
}

/* ---- Moments -------------------------------------------------------------------------------- */

Test(moment, a_gap_that_lasts_is_chosen_over_the_end) {
  json_t *report = estimate_with("A=1", ARGS("pinned_pages", "linger"));
  expect_culprit(report, "survive");
  expect_near("pinned", integer_at(report, "pinning.0.pinned_bytes"), 10000L * 15 * 256);
  expect_healthy(REPORT("fragmentation", RECORDING, "--at", "peak"));
}

Test(moment, a_gap_left_at_exit_counts_only_if_the_program_left_blocks) {
  expect_culprit(estimate_with("A=1", ARGS("top_survivor", "leave")), "survive");
  json_t *report = estimate_with("A=1", ARGS("dense_then_output", "leave"));
  cr_expect_lt(sum_of(json_at(report, "pinning"), "pinned_bytes"), MIB);
}

Test(moment, the_last_gap_of_a_killed_process_counts_in_full) {
  run_command(RECORD_ARGS("--", SCENES, "killed_in_second_phase"));
  expect_culprit(REPORT("fragmentation", RECORDING), "build_index");
}

Test(moment, the_summary_opens_with_the_same_ledger) {
  json_t *report = MEASURE("pinned_pages").report;
  json_t *summary = REPORT("summary", RECORDING);
  cr_expect_eq(integer_at(summary, "resident.pinned_bytes"), row(report, "pinned"));
  cr_expect_eq(integer_at(summary, "lost_bytes"), 0);
  const char *text = assert_ok(HEAPLEDGER("summary", RECORDING)).out;
  assert_contains(text, "RSS at snapshot 1 is");
  /* On a slow machine the scene climbs for long enough to be growth, which then comes first. */
  bool grows = strcmp(string_at(REPORT("growth", RECORDING), "status"), "trouble") == 0;
  assert_contains(text, grows ? "keeps growing\n  heapledger fragmentation"
                              : "Next\n  heapledger fragmentation");
}

/* ---- Other allocators ----------------------------------------------------------------------- */

static void check_other_heap(const char *setting) {
  json_t *report = measure_with(setting, ARGS("pinned_pages")).report;
  expect_culprit(report, "survive");
  cr_expect_lt(integer_at(report, "unexplained_bytes"), integer_at(report, "resident_bytes") / 20);
  cr_expect_eq(integer_at(report, "trimmable_bytes"), 0);
  const char *text = assert_ok(HEAPLEDGER("fragmentation", RECORDING)).out;
  for (Arguments word = ARGS("glibc", "malloc_trim", "MALLOC_", "arena"); *word; word++)
    assert_lacks(text, *word);
  expect_culprit(estimate_with(setting, ARGS("pinned_pages")), "survive");
  expect_healthy(estimate_with(setting, ARGS("healthy")));
}

static void check_allocator(const char *library) {
  const char *setting = formatted("LD_PRELOAD=%s", library);
  if (*RUN("env", setting, "true").err) cr_skip_test("%s is not installed", library);
  check_other_heap(setting);
}

Test(allocators, built_in) {
  scenes = "allocators/scenes_inside";
  check_other_heap("A=1");
}

Test(allocators, jemalloc) { check_allocator("libjemalloc.so.2"); }
Test(allocators, mimalloc) { check_allocator("libmimalloc.so"); }
Test(allocators, tcmalloc) { check_allocator("libtcmalloc_minimal.so.4"); }

/* ---- Advice: each is applied, and RSS must fall by about what was promised ------------------- */

static json_t *advice(Measured measured, const char *kind) {
  json_t *found = find_by(measured.report, "advice", "kind", kind);
  cr_assert(found, "%s is not advised", kind);
  return found;
}

static void expect_fall(Measured before, const char *kind, const char *setting, Arguments words,
                        const char *figure) {
  const char *out = assert_ok(run_command(joined(ARGS("env", setting, SCENES), words))).out;
  expect_near(kind, integer_at(advice(before, kind), "bytes"),
              before.resident - number_after(out, figure));
}

Test(advice, trim) {
  Measured measured = MEASURE("scattered_under_index");
  expect_near("the trim", integer_at(advice(measured, "malloc_trim"), "bytes"), measured.trimmed);
}

Test(advice, one_arena_or_a_fixed_threshold_for_arena_tops) {
  Measured before = MEASURE("arena_tops");
  expect_fall(before, "arena_max", "MALLOC_ARENA_MAX=1", ARGS("arena_tops"), "resident");
  expect_fall(before, "mmap_threshold", "MALLOC_MMAP_THRESHOLD_=131072", ARGS("arena_tops"),
              "resident");
}

Test(advice, a_fixed_threshold_for_large_blocks) {
  expect_fall(MEASURE("large_blocks"), "mmap_threshold", "MALLOC_MMAP_THRESHOLD_=131072",
              ARGS("large_blocks"), "resident");
}

Test(advice, no_huge_pages) {
  Measured before = MEASURE("huge_pages");
  if (integer_at(before.report, "huge_page_bytes") < 16 * MIB)
    cr_skip_test("the kernel gave no huge pages");
  expect_fall(before, "no_huge_pages", "A=1", ARGS("huge_pages", "no-huge"), "resident");
}

static void check_pool(const char *scene) {
  Measured before = MEASURE(scene);
  cr_expect(site_matches(advice(before, "pool"), "survive"));
  bool needs_trim = json_is_true(json_at(advice(before, "pool"), "needs_trim"));
  expect_fall(before, "pool", "A=1", ARGS(scene, "pool"), needs_trim ? "left" : "resident");
}

Test(advice, a_pool_for_blocks_that_pin_pages) { check_pool("pinned_pages"); }
Test(advice, a_pool_for_the_block_at_the_top) { check_pool("top_survivor"); }

Test(advice, none_where_none_would_help) {
  json_t *report = check_scene(ARGS("thinned"), "thinned");
  cr_expect_eq(json_array_size(json_at(report, "advice")), 0);
}

/* ---- A real program ------------------------------------------------------------------------- */

Test(real, python_after_dropping_most_of_a_structure) {
  require_snapshots();
  require_command("/usr/bin/python3");
  Child *child = child_start(RECORD_ARGS(
      "--", "env", "PYTHONMALLOC=malloc", "/usr/bin/python3", "-c",
      "import ctypes, os, sys\n"
      "trim = ctypes.CDLL(None).malloc_trim\n"
      "def resident(): return int(open('/proc/self/statm').read().split()[1]) * 4096\n"
      "kept = [[str(i), 'x' * 99 + str(i)] for i in range(150000)][::50]\n"
      "print('ready', os.getpid(), flush=True); sys.stdin.readline()\n"
      "before = resident(); trim(0); print('trimmed', before - resident(), flush=True)"));
  snapshot_when_ready(child);
  long trimmed = child_await(child, "trimmed");
  assert_ok(child_finish(child));
  json_t *report = REPORT("fragmentation", RECORDING);
  cr_expect_lt(integer_at(report, "unexplained_bytes"), integer_at(report, "resident_bytes") / 50);
  cr_expect_gt(trimmed, 10 * MIB);
  expect_near("trimmable", integer_at(report, "trimmable_bytes"), trimmed);
}
