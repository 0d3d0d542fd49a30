/* A recording of each released format version must open, whole, in every later release. Each is of
 * tests/golden/golden.c with --free-stacks, and is packed, so it needs no binary. */
#include "harness/query.h"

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

static void expect_annotations(void) {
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
      integer_at(REPORT("top", RECORDING, "--heap", "mmap", "--at", "warm"), "total_bytes"), 8192);
  json_t *sites = json_at(REPORT("top", RECORDING, "--freed-by"), "sites");
  LIVE("work", 100000);
}

Test(golden, version_1_opens_whole) {
  copy_golden("v1");
  expect_blocks(4);
  expect_scan();
  expect_annotations();
}

Test(golden, version_2_opens_whole) {
  copy_golden("v2");
  expect_blocks(5);
  expect_scan();
  expect_annotations();
  json_t *leaks = REPORT("leaks", RECORDING, "--function", "under_inherited");
  cr_expect_eq(integer_at(leaks, "totals.reachable.bytes"), 999);
}
