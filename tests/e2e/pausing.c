/* No scan harms the program that it pauses. */
#include "harness/harness.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define SNAPSHOT_ARGS(pid) ARGS(HEAPLEDGER_PATH, "snapshot", formatted("%ld", pid))

static const char *const ENDINGS[] = {"exit", "kill", "exec", "raw-exec"};

static Child *start_recording(Arguments command, long *pid) {
  require_snapshots();
  Child *child = child_start(joined(RECORD_ARGS("--"), command));
  *pid = child_await(child, "ready");
  return child;
}

static void require_ptrace(void) {
  if (!may_use_ptrace()) cr_skip_test("ptrace is denied");
}

static void snapshot_often(const char *name) {
  long pid = 0;
  Child *child = start_recording(ARGS(program(name)), &pid);
  for (int i = 0; i < 25 && run_command(SNAPSHOT_ARGS(pid)).status == 0; i++) continue;
  assert_ok(child_finish(child));
  cr_assert_str_eq(warnings_of(REPORT("leaks", RECORDING, "--at", "snapshot:25")), "");
}

Test(snapshot, cuts_no_transfer_short) { snapshot_often("scans/transfers"); }

Test(snapshot, leaves_sleepers_to_end_as_they_would) { snapshot_often("scans/sleepers"); }

Test(own_snapshot, cuts_no_transfer_short) {
  require_ptrace();
  assert_ok(RECORD("--", program("scans/transfers"), "25"));
}

Test(own_snapshot, leaves_sleepers_to_end_as_they_would) {
  require_ptrace();
  assert_ok(RECORD("--", program("scans/sleepers"), "25"));
  cr_assert_str_eq(warnings_of(REPORT("leaks", RECORDING, "--at", "snapshot:25")), "");
}

Test(own_snapshot, leaves_a_thread_alone_whose_call_has_no_rest) {
  require_ptrace();
  assert_ok(RECORD("--", program("scans/delicate"), "3"));
  assert_contains(warnings_of(REPORT("leaks", RECORDING, "--at", "snapshot:3")), "undisturbed");
}

Test(own_snapshot, and_signals_together_garble_no_transfer) {
  require_ptrace();
  assert_ok(RECORD("--", program("scans/signalled"), "100"));
}

Test(own_snapshot, keeps_timeouts) {
  require_ptrace();
  assert_contains(assert_ok(RECORD("--", program("scans/timeouts"))).out, "epoll_wait");
}

Test(own_snapshot, counts_towards_the_timeout_of_select_and_ppoll) {
  require_ptrace();
  assert_ok(RECORD("--", program("scans/time_left")));
}

Test(snapshot, may_be_killed_at_any_point) {
  long pid = 0;
  Child *child = start_recording(ARGS(program("scans/transfers")), &pid);
  for (int round = 0; round < 40; round++) {
    Child *victim = child_start(SNAPSHOT_ARGS(pid));
    g_usleep((gulong)round * 750);
    kill(-child_pid(victim), round % 2 ? SIGKILL : SIGINT);
    child_finish(victim);
  }
  assert_ok(run_command(SNAPSHOT_ARGS(pid)));
  assert_ok(child_finish(child));
  cr_assert_eq(integer_at(REPORT("leaks", RECORDING), "totals.unchecked.blocks"), 0);
}

Test(snapshot, makes_no_call_that_the_program_s_filter_punishes) {
  long pid = 0;
  Child *child = start_recording(ARGS(program("scans/confined")), &pid);
  assert_contains(assert_ok(run_command(SNAPSHOT_ARGS(pid))).err, "undisturbed");
  assert_ok(child_finish(child));
}

Test(snapshot, names_a_debugger_and_does_not_wait_for_it) {
  long pid = 0;
  Child *child = start_recording(ARGS(program("scans/server")), &pid);
  cr_assert_eq(ptrace(PTRACE_SEIZE, pid, 0, 0), 0);
  assert_contains(assert_ok(run_command(SNAPSHOT_ARGS(pid))).err, "a debugger");
  cr_assert(ptrace(PTRACE_INTERRUPT, pid, 0, 0) == 0 && waitpid((pid_t)pid, NULL, __WALL) == pid);
  cr_assert_eq(ptrace(PTRACE_DETACH, pid, 0, 0), 0);
  assert_ok(child_finish(child));
}

Test(snapshots, at_once_take_turns) {
  enum { RIVALS = 4 };
  long pid = 0;
  Child *child = start_recording(ARGS(program("scans/sleepers")), &pid);
  Child *rivals[RIVALS];
  for (int round = 0; round < 5; round++) {
    for (int i = 0; i < RIVALS; i++) rivals[i] = child_start(SNAPSHOT_ARGS(pid));
    for (int i = 0; i < RIVALS; i++) cr_assert_str_eq(assert_ok(child_finish(rivals[i])).err, "");
  }
  assert_ok(child_finish(child));
}

Test(snapshot, takes_turns_with_the_program_s_own) {
  long pid = 0;
  Child *child = start_recording(ARGS(program("scans/sleepers"), "100"), &pid);
  Outcome outcome;
  while ((outcome = run_command(SNAPSHOT_ARGS(pid))).status == 0) cr_assert_str_eq(outcome.err, "");
  assert_ok(child_finish(child));
  for (int number = 1; number <= 100; number += 9) {
    json_t *report = REPORT("leaks", RECORDING, "--at", formatted("snapshot:%d", number));
    cr_assert_str_eq(warnings_of(report), "");
  }
}

/* child_finish() also waits for a scanner that has outlived the program. */
static void assert_ends_with_no_leak(Child *child, const char *ending) {
  Outcome outcome = child_finish(child);
  bool was_killed = abs(outcome.status) == SIGTERM || outcome.status == 128 + SIGTERM;
  if (!was_killed || strcmp(ending, "kill") != 0) assert_ok(outcome);
  cr_assert_eq(integer_at(REPORT("leaks", RECORDING), "totals.lost.blocks"), 0, "%s", ending);
  assert_ok(RUN("rm", "-r", RECORDING));
}

Test(exit_scan, that_is_cut_off_neither_hangs_nor_finds_leaks) {
  require_ptrace();
  for (size_t round = 0; round < 5 * G_N_ELEMENTS(ENDINGS); round++) {
    const char *ending = ENDINGS[round % G_N_ELEMENTS(ENDINGS)];
    Child *child = child_start(RECORD_ARGS("--", program("scans/cut_off"), ending, "exit"));
    assert_ends_with_no_leak(child, ending);
  }
}

Test(snapshot, that_is_cut_off_neither_hangs_nor_finds_leaks) {
  for (size_t round = 0; round < 5 * G_N_ELEMENTS(ENDINGS); round++) {
    const char *ending = ENDINGS[round % G_N_ELEMENTS(ENDINGS)];
    long pid = 0;
    Child *child = start_recording(ARGS(program("scans/cut_off"), ending, "snapshot"), &pid);
    Outcome outcome = run_command(SNAPSHOT_ARGS(pid));
    if (outcome.status) assert_contains(assert_status(outcome, 2).err, "another program");
    assert_ends_with_no_leak(child, ending);
  }
}
