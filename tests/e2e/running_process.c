/* Reports on a process that is still running, or was killed, see every event up to that moment. */
#include "harness/harness.h"

#include <signal.h>

static void assert_first_spell_only(void) {
  json_t *sites = live_sites(RECORDING);
  cr_assert_eq(sum_matching(sites, "at_start<main", "bytes"), 111);
  cr_assert_eq(sum_matching(sites, "on_worker<work", "bytes"), 222);
  cr_assert_eq(sum_matching(sites, "churn_blocks", "bytes"), 0);
  cr_assert_eq(sum_matching(sites, "at_end", "bytes"), 0);
}

Test(running, reports_see_the_present_and_disturb_nothing) {
  Child *server = child_start(RECORD_ARGS("--", program("subjects/server"), "60000"));
  child_await(server, "ready");
  assert_first_spell_only();
  for (Arguments report = ARGS("summary", "top", "categories"); *report; report++)
    cr_assert_str_not_empty(assert_ok(HEAPLEDGER(*report, RECORDING)).out);

  assert_ok(child_finish(server));
  cr_assert(is_complete(REPORT("summary", RECORDING)));
  cr_assert_eq(sum_matching(live_sites(RECORDING), "at_end<main", "bytes"), 333);
}

Test(running, nothing_is_lost_to_sigkill_under_the_bare_preload) {
  Child *server = child_start(PRELOAD_ARGS(program("subjects/server"), "60000"));
  kill((pid_t)child_await(server, "ready"), SIGKILL);
  assert_status(child_finish(server), -SIGKILL);
  assert_first_spell_only();
  cr_assert(is_complete(REPORT("summary", RECORDING)));
}

Test(running, busy_threads_are_read_at_one_moment) {
  Child *server = child_start(RECORD_ARGS("--", program("subjects/busy_server")));
  child_await(server, "ready");
  int64_t earlier = 0;
  for (int i = 0; i < 10; i++) {
    json_t *process = json_at(REPORT("summary", RECORDING), "processes.0");
    cr_assert_eq(integer_at(process, "unmatched_frees"), 0);
    cr_assert_eq(integer_at(process, "overlaps"), 0);
    cr_assert_geq(integer_at(process, "allocations"), earlier);
    earlier = integer_at(process, "allocations");
  }
  cr_assert_gt(earlier, 1);
  assert_ok(child_finish(server));
}
