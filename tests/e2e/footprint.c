/* What the recorder takes from a program's limits. tests/programs/hosts has the other cases. */
#include "harness/harness.h"

Test(footprint, a_program_with_locked_memory_is_scanned) {
  Outcome outcome = assert_ok(RECORD("--", program("hosts/locks_memory"), "4096"));
  if (!strstr(outcome.out, "result 0")) cr_skip_test("this user may not lock 4 MiB");
  json_t *sites = json_at(REPORT("leaks", RECORDING, "--limit", "0"), "sites");
  cr_assert_eq(sum_matching(sites, "after_locking", "bytes"), 888);
  assert_status(HEAPLEDGER("check", "--max-lost", "0", RECORDING), 1);
}

/* Which plugins would show a difference depends on the program's own TLS. */
Test(footprint, static_tls_is_whole_units_that_need_no_padding) {
  Outcome segment =
      RUN("sh", "-c", "readelf -lW \"$0\" | awk '$1 == \"TLS\" { print $6, $8 }'", RECORDER_PATH);
  char *rest = NULL;
  long bytes = strtol(segment.out, &rest, 16);
  cr_assert(bytes > 0 && bytes % 64 == 0 && strtol(rest, NULL, 16) <= 8, "%s", segment.out);
}
