/* Memory that is no plain block from malloc: threads' stacks, shared mappings, pools and the like.
 * Verdicts at exit are among the programs of leaks.c. */
#include "harness/harness.h"

static json_t *sites_of(json_t *report) { return json_at(report, "sites"); }

static json_t *leaks(void) { return REPORT("leaks", RECORDING, "--limit", "0"); }

static json_t *live_on(const char *heap) {
  return sites_of(REPORT("top", RECORDING, "--by", "live", "--heap", heap, "--limit", "0"));
}

static int64_t blocks_on_stacks(json_t *report, const char *verdict, const char *pattern) {
  int64_t blocks = 0;
  for (size_t i = 0; i < json_array_size(sites_of(report)); i++) {
    json_t *site = json_array_get(sites_of(report), i);
    if (g_str_equal(string_at(site, "heap"), "stacks") &&
        g_str_equal(string_at(site, "verdict"), verdict) && site_matches(site, pattern))
      blocks += integer_at(site, "blocks");
  }
  return blocks;
}

Test(unseen_memory, a_stack_is_a_block_until_its_thread_is_joined_or_detached) {
  assert_ok(RECORD("--", program("leaks/unjoined_threads")));
  json_t *live = live_on("stacks");
  cr_expect_eq(sum_matching(live, "forget_posix", "blocks"), 20);
  cr_expect_eq(sum_matching(live, "forget_c11", "blocks"), 20);
  cr_expect_eq(sum_matching(live, "start_thread", "blocks"), 1);
  cr_expect_eq(sum_of(live, "blocks"), 41);
  cr_expect_eq(integer_at(leaks(), "totals.lost.blocks"), 40);
  assert_contains(assert_ok(HEAPLEDGER("leaks", RECORDING)).out, "never joined");
  json_t *named = REPORT("leaks", RECORDING, "--heap", "stacks");
  cr_expect_eq(blocks_on_stacks(named, "reachable", "start_thread"), 1);
  cr_expect_eq(integer_at(named, "totals.unchecked.blocks"), 0);

  write_file("rules", "leak:forget_c11\n");
  cr_expect_eq(
      integer_at(REPORT("leaks", RECORDING, "--suppressions", "rules"), "totals.lost.blocks"), 20);
}

Test(unseen_memory, threads_are_seen_under_a_filter_that_kills_for_reading_memory) {
  const char *filter = program("scans/without_ptrace");
  assert_ok(HEAPLEDGER("record", "-o", "unmapped", "--", filter, "kill", program("hosts/joins")));
  assert_ok(RECORD("--", filter, "kill", program("leaks/unjoined_threads")));
  cr_expect_eq(sum_of(live_on("stacks"), "blocks"), 41);
}

Test(unseen_memory, at_a_snapshot_a_thread_whose_handle_is_kept_may_yet_be_joined) {
  require_snapshots();
  Child *child = child_start(RECORD_ARGS("--", program("unseen/ended_workers")));
  snapshot_when_ready(child);
  assert_ok(child_finish(child));
  json_t *report = REPORT("leaks", RECORDING, "--at", "snapshot:1", "--heap", "stacks");
  cr_expect_eq(blocks_on_stacks(report, "reachable", "start_kept"), 11);
  cr_expect_eq(blocks_on_stacks(report, "lost", "start_forgotten"), 10);
  int64_t each = integer_at(report, "totals.lost.bytes") / 10;
  cr_expect(each >= 12000 && each <= 32 << 10, "a stack has %ld bytes", (long)each);
  cr_expect_eq(integer_at(leaks(), "totals.lost.blocks"), 10);
}

Test(unseen_memory, shared_memory_is_on_the_mmap_heap) {
  assert_ok(RECORD("--", program("unseen/shared_memory")));
  json_t *live = live_on("mmap");
  cr_expect_eq(sum_matching(live, "attach", "bytes"), 1 << 20);
  cr_expect_eq(sum_matching(live, "map_memfd", "bytes"), 2 << 20);
  cr_expect_eq(sum_matching(live, "map_shared", "bytes"), 3 << 20);
}

Test(unseen_memory, no_stream_of_the_program_is_the_runtimes) {
  assert_ok(RECORD("--", program("leaks/unclosed_streams")));
  json_t *sites = sites_of(leaks());
  for (Arguments name = ARGS("drop_file", "drop_descriptor", "drop_pipe"); *name; name++)
    cr_expect_eq(sum_matching(sites, *name, "blocks"), 8, "%s", *name);
  for (size_t i = 0; i < json_array_size(sites); i++)
    if (site_matches(json_array_get(sites, i), "work"))
      cr_expect(json_is_false(json_at(json_array_get(sites, i), "runtime")));
}

Test(unseen_memory, a_mapped_main_heap_is_the_heap) {
  assert_ok(RUN("env", "GLIBC_TUNABLES=glibc.malloc.hugetlb=2", HEAPLEDGER_PATH, "record", "-o",
                RECORDING, "--", program("leaks/freed_holder")));
  json_t *report = leaks();
  cr_expect_str_eq(string_at(report, "status"), "trouble");
  cr_expect_str_eq(warnings_of(report), "");
}

/* Hidden, it is named; with its variable, the leak is found. */
static void check_pool(const char *name, const char *variable) {
  assert_ok(RUN("env", variable, HEAPLEDGER_PATH, "record", "-o", "plain", "--", program(name)));
  json_t *plain = REPORT("leaks", "plain");
  cr_expect_str_eq(string_at(plain, "status"), "trouble");
  assert_lacks(warnings_of(plain), variable);
  unsetenv("G_SLICE"); /* The sanitized tests run with it. */
  if (strstr(assert_ok(RECORD("--", program(name))).out, "slices 0")) return;
  cr_expect_str_eq(string_at(leaks(), "status"), "unknown");
  assert_contains(string_at(leaks(), "finding"), variable);
}

Test(unseen_memory, glibs_slices_are_named) {
  check_pool("unseen/slices", "G_SLICE=always-malloc");
}
Test(unseen_memory, the_cxx_pool_is_named) { check_pool("unseen/pooled", "GLIBCXX_FORCE_NEW=1"); }
Test(unseen_memory, also_if_it_is_linked_into_the_program) {
  check_pool("unseen/pooled_static", "GLIBCXX_FORCE_NEW=1");
}

Test(unseen_memory, pythons_arenas_are_named_if_it_is_not_read) {
  require_command("python3");
  assert_ok(RECORD("--no-python", "--", "python3", "-c", "import os; os._exit(0)"));
  assert_contains(warnings_of(leaks()), "PYTHONMALLOC=malloc");
}

Test(unseen_memory, the_programs_own_leak_check_replaces_that_at_exit) {
  assert_ok(RECORD("--", program("unseen/lsan_checks"), "__lsan_do_leak_check"));
  cr_expect_eq(integer_at(leaks(), "totals.lost.bytes"), 300);
  cr_expect_eq(integer_at(REPORT("leaks", RECORDING, "--at", "end"), "totals.lost.bytes"), 800);
}

Test(unseen_memory, a_recoverable_leak_check_is_a_snapshot) {
  assert_ok(RECORD("--", program("unseen/lsan_checks"), "__lsan_do_recoverable_leak_check"));
  cr_expect_eq(integer_at(leaks(), "totals.lost.bytes"), 800);
  cr_expect_eq(integer_at(REPORT("leaks", RECORDING, "--at", "snapshot:1"), "totals.lost.bytes"),
               300);
}

Test(unseen_memory, a_program_may_turn_leak_checks_off) {
  assert_ok(RECORD("--", program("unseen/lsan_checks"), "nothing"));
  cr_expect_eq(integer_at(leaks(), "totals.lost.bytes"), 0);
  assert_contains(string_at(leaks(), "finding"), "800 B");
}
