/* Reports on a heap whose tables do not fit in memory. */
#include "harness/harness.h"

#include <unistd.h>

enum { LOST_CHAINS = 100000 };

static void record_large_heap(void) { assert_ok(RECORD(program("graphs/large_table"))); }

/* With no index, so that all the work is done. `limits` is a line for the shell. */
static Outcome report_under(const char *limits, const char *command) {
  unlink(RECORDING "/heapledger.index");
  return RUN("sh", "-c", formatted("%s; exec \"$0\" %s " RECORDING, limits, command),
             HEAPLEDGER_PATH);
}

/* A sanitizer reserves terabytes. */
static void require_small_address_space(void) {
#ifdef __SANITIZE_ADDRESS__
  cr_skip_test("the analyzer cannot start under a limit");
#endif
}

Test(short_of_memory, tables_in_files_give_the_same_reports) {
  record_large_heap();
  const char *commands[] = {"summary --json", "fragmentation --json", "graph --retainers --json"};
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
    cr_expect_str_eq(
        assert_ok(report_under("export HEAPLEDGER_MEMORY=0 TMPDIR=.", commands[i])).out,
        assert_ok(report_under("true", commands[i])).out);
  cr_assert_eq(count_files("heapledger-*"), 0);
}

Test(short_of_memory, a_limit_on_data_below_the_size_of_the_tables_is_met) {
  require_small_address_space();
  record_large_heap();
  json_t *report = parse_json(assert_ok(report_under("ulimit -d 65536", "leaks --json")).out);
  cr_assert_eq(integer_at(report, "totals.lost.blocks"), LOST_CHAINS);
}

Test(short_of_memory, no_room_for_files_is_a_clear_error) {
  record_large_heap();
  Outcome outcome =
      assert_status(report_under("export HEAPLEDGER_MEMORY=0; ulimit -f 20000", "summary"), 2);
  assert_contains(outcome.err, "out of memory while replaying the events: cannot keep a large");
  assert_contains(outcome.err, "Set TMPDIR");
}

Test(short_of_memory, a_limit_on_address_space_is_named) {
  require_small_address_space();
  record_large_heap();
  Outcome outcome = assert_status(report_under("ulimit -v 65536", "summary"), 2);
  assert_contains(outcome.err, "out of memory while ");
  assert_contains(outcome.err, "ulimit -v");
}

Test(short_of_memory, a_bad_size_is_refused) {
  Outcome outcome = assert_status(RUN("env", "HEAPLEDGER_MEMORY=much", HEAPLEDGER_PATH, "top"), 2);
  assert_contains(outcome.err, "HEAPLEDGER_MEMORY takes a size");
}
