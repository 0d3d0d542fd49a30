/* A recording of each released format version must open, whole, in every later release. Each is of
 * tests/golden/golden.c with --free-stacks, and is packed, so it needs no binary. */
#include "harness/query.h"

#include "index/fold.h"

#define LIVE(site, bytes) cr_expect_eq(sum_matching(sites, site, "bytes"), bytes, site)

static void copy_golden(const char *version) {
  assert_ok(RUN("cp", "-r", formatted(SOURCE_DIR "/tests/golden/%s", version), RECORDING));
}

static void expect_blocks(size_t process_count) {
  json_t *summary = REPORT("summary", RECORDING);
  json_t *processes = json_at(summary, "processes");
  cr_expect(is_complete(summary));
  cr_expect_str_empty(warnings_of(summary));
  cr_expect_eq(json_array_size(processes), process_count);
  cr_expect_eq(sum_of(processes, "unmatched_frees") + sum_of(processes, "overlaps"), 0);

  json_t *sites = live_sites(RECORDING);
  LIVE("kept<main", 111);
  LIVE("on_thread<work", 222);
  LIVE("in_category<use_api<main", 333);
  LIVE("inherited", 0);
  LIVE("before_kill<main", 666);
  LIVE("after_exec<main", 777);
  LIVE("dropped<main", 888);
}

static void expect_scan(void) {
  json_t *leaks = REPORT("leaks", RECORDING);
  cr_expect_eq(integer_at(leaks, "totals.lost.bytes"), 888);
  cr_expect_eq(integer_at(leaks, "totals.unchecked.bytes"), 666);
}

/* The program maps 8 KiB, which a larger page rounds up. */
static void expect_annotations(int64_t mapped_bytes) {
  EXPECT_ROWS("1001", "SELECT count(*) FROM allocation JOIN thread ON utid = alloc_utid"
                      " WHERE name = 'worker'");
  EXPECT_ROWS("256", "SELECT alignment FROM allocation WHERE size = 512");
  EXPECT_ROWS("Cache,tenant", "SELECT c.name, m.name FROM allocation JOIN category c ON c.id ="
                              " category_id JOIN metadata m ON m.id = metadata_id");
  EXPECT_ROWS("load warm", "SELECT name FROM slice ORDER BY ts");
  EXPECT_ROWS("2.5", "SELECT value FROM counter JOIN track t ON t.id = track_id"
                     " WHERE t.name = 'depth'");
  cr_expect_eq(integer_at(REPORT("top", RECORDING, "--heap", "arena"), "total_bytes"), 444);
  cr_expect_eq(
      integer_at(REPORT("top", RECORDING, "--heap", "mmap", "--at", "warm"), "total_bytes"),
      mapped_bytes);
  json_t *sites = json_at(REPORT("top", RECORDING, "--freed-by"), "sites");
  LIVE("work", 100000);
}

Test(golden, version_1_opens_whole) {
  copy_golden("v1");
  expect_blocks(4);
  expect_scan();
  expect_annotations(8192);
}

static void expect_version_2(int64_t mapped_bytes) {
  expect_blocks(5);
  expect_scan();
  expect_annotations(mapped_bytes);
  json_t *leaks = REPORT("leaks", RECORDING, "--function", "under_inherited");
  cr_expect_eq(integer_at(leaks, "totals.reachable.bytes"), 999);
}

/* ---- Folds ----------------------------------------------------------------------------------- */

static void fold_golden(void) {
  g_autoptr(Analysis) analysis = index_open(ARGS(RECORDING), NULL, NULL);
  g_autofree FoldTarget *targets = g_new0(FoldTarget, analysis->processes->len);
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    uint64_t end = analysis_process(analysis, upid)->image->file_bytes;
    targets[upid] = (FoldTarget){upid == 1 ? 1 : end, end, true};
  }
  cr_assert(index_fold(analysis, &(FoldOrder){.targets = targets}, NULL));
}

/* Version 2's recording, with a few events left of its first process and none of the others. */
static void rewrite_folded(void) {
  copy_golden("v2");
  fold_golden();
  assert_ok(RUN("sh", "-c",
                "mkdir -p \"$0\" && cd " RECORDING
                " && cp symbols.pack heapledger.folded heapledger.ended \"$0\"",
                SOURCE_DIR "/tests/golden/folded1"));
  assert_ok(RUN("rm", "-r", RECORDING));
}

Test(golden, a_fold_of_version_1_opens_whole) {
  if (g_strcmp0(g_getenv("GOLDEN"), "rewrite") == 0) rewrite_folded();
  copy_golden("folded1");
  expect_blocks(5);
  expect_scan();
  json_t *summary = REPORT("summary", RECORDING);
  cr_expect_gt(integer_at(summary, "processes.0.detail_from_ns"), 0);
  assert_ok(RUN("cp", "-r", SOURCE_DIR "/tests/golden/v2", "whole"));
  for (Arguments report = ARGS("top", "categories", "growth", "leaks"); *report; report++)
    cr_expect(json_equal(REPORT(*report, RECORDING), REPORT(*report, "whole")), "%s", *report);
  cr_expect(
      json_equal(json_at(summary, "resident"), json_at(REPORT("summary", "whole"), "resident")));
}

Test(golden, version_2_opens_whole) {
  copy_golden("v2");
  expect_version_2(8192);
}

/* It has pages of 16 KiB, and signed return addresses. */
Test(golden, one_from_aarch64_reads_the_same_on_any_cpu) {
  copy_golden("v2-aarch64");
  expect_version_2(16384);
  json_t *report = REPORT("fragmentation", RECORDING, "--pid", "157", "--at", "end");
  cr_expect_eq(integer_at(report, "resident_bytes"), 28131328);
  cr_expect_eq(integer_at(report, "gap_bytes"), 27360);
}
