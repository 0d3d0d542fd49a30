/* A forked child costs what it has changed. tests/programs/leaks has more of its verdicts. */
#include "harness/harness.h"

enum { CHILDREN = 8, KEPT_BYTES = 304 };

static void record_children(const char *more) {
  const char *count = formatted("%d", CHILDREN);
  assert_ok(RECORD("--", program("scans/idle_children"), count, more));
}

Test(forked_scans, a_child_stores_little_of_its_parents_heap) {
  record_children(NULL);
  size_t all = 0;
  size_t parents = 0;
  for (Arguments file = files_matching(RECORDING "/*.lz4"); *file; file++) {
    size_t size = 0;
    read_file(*file, &size);
    all += size;
    parents = MAX(parents, size);
  }
  cr_assert_lt((all - parents) / CHILDREN, parents / 20);
  json_t *leaks = REPORT("leaks", RECORDING, "--function", "keep_in_child");
  cr_assert_eq(integer_at(leaks, "totals.reachable.bytes"), CHILDREN * KEPT_BYTES);
  assert_ok(HEAPLEDGER("check", RECORDING, "--max-lost", "0"));
}

Test(forked_scans, with_no_scan_of_the_parent_nothing_is_called_lost_or_cleared) {
  record_children("exec");
  json_t *leaks = REPORT("leaks", RECORDING, "--function", "keep_in_child");
  cr_assert_eq(integer_at(leaks, "totals.possible.bytes"), CHILDREN * KEPT_BYTES);
  assert_contains(warnings_of(leaks), "through inherited ones");
}
