/* `snapshot` reads a twin of a large process, which cannot tell. */
#include "harness/harness.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MIB = 1 << 20, LOST_BYTES = 3000 };

#define JUGGLER(...) program("untraced/juggler"), __VA_ARGS__

typedef struct {
  Child *child;
  const char *pid;
} Juggler;

static Juggler start(Arguments command) {
  enum { CALL_CLOSE_RANGE = 436 };
  require_snapshots();
  if (syscall(CALL_CLOSE_RANGE, INT32_MAX, INT32_MAX, 0) != 0)
    cr_skip_test("this kernel has no close_range");
  Child *child = child_start(command);
  return (Juggler){child, formatted("%ld", child_await(child, "ready"))};
}

static json_t *snapshot(Juggler juggler, const char *recording) {
  return REPORT("snapshot", juggler.pid, "-o", recording);
}

/* Skips the test where no process could have one. */
static void assert_short(json_t *taken) {
  const char *reason = json_string_value(json_at(taken, "long_pause_reason")) ?: "";
  if (strstr(reason, "cannot be read")) cr_skip_test("no cgroup file system is mounted");
  cr_assert(json_is_true(json_at(taken, "short_pause")), "%s", reason);
}

static void assert_long(json_t *taken, const char *reason) {
  cr_assert(json_is_false(json_at(taken, "short_pause")));
  assert_contains(string_at(taken, "long_pause_reason"), reason);
}

static void assert_only_one_is_lost(json_t *leaks) {
  cr_assert_eq(integer_at(leaks, "totals.lost.blocks"), 1);
  cr_assert_eq(integer_at(leaks, "totals.lost.bytes"), LOST_BYTES);
  cr_assert_eq(integer_at(leaks, "totals.unchecked.blocks"), 0);
}

Test(short_pause, loses_no_block_that_an_untraced_process_moves) {
  Juggler juggler = start(ARGS(JUGGLER("20")));
  for (int round = 0; round < 3; round++) {
    const char *recording = formatted("now%d", round);
    assert_short(snapshot(juggler, recording));
    assert_only_one_is_lost(REPORT("leaks", recording));
  }
  assert_ok(child_finish(juggler.child));
}

Test(short_pause, loses_no_block_that_a_traced_process_moves) {
  Juggler juggler = start(RECORD_ARGS("--", JUGGLER("20")));
  assert_short(REPORT("snapshot", juggler.pid));
  assert_ok(child_finish(juggler.child));
  assert_only_one_is_lost(REPORT("leaks", RECORDING, "--at", "snapshot:1"));
}

Test(short_pause, gives_the_ledger_of_a_long_one) {
  Juggler quick = start(ARGS(JUGGLER("20")));
  Juggler slow = start(ARGS(JUGGLER("20", "deny")));
  assert_short(snapshot(quick, "quick"));
  assert_long(snapshot(slow, "slow"), "");
  json_t *ledgers[] = {REPORT("fragmentation", "quick"), REPORT("fragmentation", "slow")};
  static const char *const keys[] = {"resident_bytes", "live_bytes", "trimmable_bytes",
                                     "unexplained_bytes"};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    cr_expect_lt(llabs(integer_at(ledgers[0], keys[i]) - integer_at(ledgers[1], keys[i])), MIB / 2,
                 "%s", keys[i]);
  assert_ok(child_finish(quick.child));
  assert_ok(child_finish(slow.child));
}

Test(short_pause, is_not_tried_where_a_filter_would_kill) {
  Juggler juggler = start(ARGS(JUGGLER("20", "kill")));
  assert_long(snapshot(juggler, "now"), "seccomp");
  assert_contains(assert_ok(HEAPLEDGER("snapshot", juggler.pid)).out, "took the whole scan");
  assert_ok(child_finish(juggler.child));
  assert_only_one_is_lost(REPORT("leaks", "now"));
}

Test(short_pause, is_made_under_a_filter_that_allows_it) {
  if (geteuid() != 0) cr_skip_test("reading a filter needs root");
  Juggler juggler = start(ARGS(JUGGLER("20", "allow")));
  assert_short(snapshot(juggler, "now"));
  assert_ok(child_finish(juggler.child));
}

Test(short_pause, is_no_use_for_shared_memory) {
  Juggler juggler = start(ARGS(JUGGLER("8", "shared")));
  assert_long(snapshot(juggler, "now"), "shared");
  assert_ok(child_finish(juggler.child));
}

Test(short_pause, is_made_in_another_pid_namespace) {
  if (geteuid() != 0) cr_skip_test("a pid namespace needs root");
  Juggler juggler = start(ARGS("unshare", "--pid", "--fork", "--mount-proc", JUGGLER("20")));
  juggler.pid = formatted("%d", first_child_of(child_pid(juggler.child)));
  assert_short(snapshot(juggler, "now"));
  assert_ok(child_finish(juggler.child));
  assert_only_one_is_lost(REPORT("leaks", "now"));
}

/* ---- While the twin lives -------------------------------------------------------------------- */

typedef struct {
  Child *command;
  const char *twin; /* Its directory in /proc. */
  pid_t tracer;
} Caught;

static const char *status_of(const char *directory) {
  char *status = NULL;
  g_file_get_contents(formatted("%s/status", directory), &status, NULL, NULL);
  return status ? until_test_ends(status) : "";
}

static bool has_state(const char *directory, const char *state) {
  return strstr(status_of(directory), formatted("State:\t%s", state));
}

static bool is_being_read(Juggler juggler, Caught *caught) {
  const char *process = formatted("/proc/%s/task/%s", juggler.pid, juggler.pid);
  caught->twin = formatted("/proc/%d", first_child_of((pid_t)strtol(juggler.pid, NULL, 10)));
  const char *status = status_of(caught->twin);
  const char *tracer = strstr(status, "TracerPid:");
  if (!strstr(status, "heapledger-twin") || !strstr(status, "State:\tt")) return false;
  caught->tracer = (pid_t)strtol(tracer + strlen("TracerPid:"), NULL, 10);
  return caught->tracer && count_files(formatted("/proc/%d/fd/*", caught->tracer)) &&
         strstr(status_of(process), "TracerPid:\t0\n");
}

static bool stop_tracer_if_reading(Juggler juggler, Caught *caught) {
  if (!is_being_read(juggler, caught)) return false;
  pid_t tracer = caught->tracer;
  const char *directory = formatted("/proc/%d", tracer);
  kill(tracer, SIGSTOP);
  while (has_state(directory, "R") || has_state(directory, "S")) g_usleep(100);
  bool goes_on = is_being_read(juggler, caught);
  if (!goes_on) kill(tracer, SIGCONT);
  return goes_on;
}

/* Starts snapshots until the tracer of one has been stopped halfway. */
static Caught catch_snapshot_by(Juggler juggler, Arguments launcher) {
  assert_ok(RUN("rm", "-rf", "trial"));
  assert_short(snapshot(juggler, "trial"));
  for (;;) {
    assert_ok(RUN("rm", "-rf", "caught"));
    Caught caught = {.command =
                         child_start(joined(launcher, ARGS(HEAPLEDGER_PATH, "snapshot", juggler.pid,
                                                           "-o", "caught", "--json")))};
    const char *command = formatted("/proc/%d", child_pid(caught.command));
    for (; !has_state(command, "Z"); g_usleep(500))
      if (stop_tracer_if_reading(juggler, &caught)) return caught;
    assert_ok(child_finish(caught.command));
  }
}

static Caught catch_snapshot(Juggler juggler) { return catch_snapshot_by(juggler, ARGS("env")); }

/* Commands that it launches take the file `meminfo` for the machine's. */
#define ON_OTHER_MACHINE                                                                           \
  ARGS("unshare", "--mount", "sh", "-c", "mount --bind meminfo /proc/meminfo && exec \"$@\"", "sh")

static void set_available_memory(int megabytes) {
  assert_ok(RUN("sh", "-c", formatted("echo MemAvailable: %d kB > meminfo", megabytes * 1024)));
}

Test(twin, is_not_made_without_room_for_a_whole_copy) {
  if (geteuid() != 0) cr_skip_test("a mount needs root");
  Juggler juggler = start(ARGS(JUGGLER("40")));
  assert_short(snapshot(juggler, "trial"));
  set_available_memory(45);
  Outcome outcome = run_command(
      joined(ON_OTHER_MACHINE, ARGS(HEAPLEDGER_PATH, "snapshot", juggler.pid, "--json")));
  assert_long(parse_json(assert_ok(outcome).out), "no room");
  assert_ok(child_finish(juggler.child));
}

Test(twin, is_given_up_when_memory_runs_short) {
  if (geteuid() != 0) cr_skip_test("a mount needs root");
  Juggler juggler = start(ARGS(JUGGLER("40")));
  /* One that is caught after its last read goes through. */
  for (int tries = 0;; tries++) {
    set_available_memory(1000);
    Caught caught = catch_snapshot_by(juggler, ON_OTHER_MACHINE);
    set_available_memory(1);
    g_usleep(20000);
    kill(caught.tracer, SIGCONT);
    json_t *taken = parse_json(assert_ok(child_finish(caught.command)).out);
    if (json_is_true(json_at(taken, "short_pause")) && tries < 20) continue;
    assert_long(taken, "given up");
    break;
  }
  assert_ok(child_finish(juggler.child));
}

Test(twin, keeps_no_descriptor_open) {
  Juggler juggler = start(ARGS(JUGGLER("40")));
  Caught caught = catch_snapshot(juggler);
  cr_assert_eq(count_files(formatted("%s/fd/*", caught.twin)), 0);
  child_send(juggler.child, "\n");
  child_await(juggler.child, "closed");
  kill(caught.tracer, SIGCONT);
  assert_ok(child_finish(caught.command));
  assert_ok(child_finish(juggler.child));
}

Test(twin, is_reaped_when_the_command_is_killed) {
  Juggler juggler = start(ARGS(JUGGLER("40")));
  Caught caught = catch_snapshot(juggler);
  kill(child_pid(caught.command), SIGKILL);
  kill(caught.tracer, SIGCONT);
  child_finish(caught.command);
  assert_ok(child_finish(juggler.child));
}

Test(twin, ends_when_its_tracer_is_killed) {
  Juggler juggler = start(ARGS(JUGGLER("40")));
  Caught caught = catch_snapshot(juggler);
  kill(caught.tracer, SIGKILL);
  assert_status(child_finish(caught.command), 2);
  while (!has_state(caught.twin, "Z")) g_usleep(1000);
  child_send(juggler.child, "\n");
  child_await(juggler.child, "closed");
}

Test(twin, ends_with_its_process) {
  Juggler juggler = start(ARGS(JUGGLER("40")));
  Caught caught = catch_snapshot(juggler);
  kill(child_pid(juggler.child), SIGTERM);
  assert_status(child_finish(juggler.child), -SIGTERM);
  kill(caught.tracer, SIGCONT);
  child_finish(caught.command);
  cr_assert_not(has_state(caught.twin, "t"));
}

Test(twin, is_reaped_by_a_process_that_stays_stopped) {
  Juggler juggler = start(ARGS(JUGGLER("40")));
  const char *process = formatted("/proc/%s", juggler.pid);
  Caught caught = catch_snapshot(juggler);
  kill(-child_pid(juggler.child), SIGSTOP);
  while (!has_state(process, "T")) g_usleep(1000);
  kill(caught.tracer, SIGCONT);
  assert_ok(child_finish(caught.command));
  while (!has_state(process, "T")) g_usleep(1000);
  kill(-child_pid(juggler.child), SIGCONT);
  assert_ok(child_finish(juggler.child));
}

Test(twin, that_is_killed_is_replaced_by_a_long_pause) {
  Juggler juggler = start(ARGS(JUGGLER("40")));
  Caught caught = catch_snapshot(juggler);
  kill((pid_t)strtol(caught.twin + strlen("/proc/"), NULL, 10), SIGKILL);
  kill(caught.tracer, SIGCONT);
  assert_ok(child_finish(caught.command));
  assert_ok(child_finish(juggler.child));
  assert_only_one_is_lost(REPORT("leaks", "caught"));
}

Test(twin, is_not_taken_for_a_damaged_scan_by_a_report_meanwhile) {
  Juggler juggler = start(RECORD_ARGS("--", JUGGLER("40")));
  Caught caught = catch_snapshot(juggler);
  assert_only_one_is_lost(REPORT("leaks", RECORDING));
  kill(caught.tracer, SIGCONT);
  int64_t number = integer_at(parse_json(assert_ok(child_finish(caught.command)).out), "snapshot");
  const char *moment = formatted("snapshot:%d", (int)number);
  assert_only_one_is_lost(REPORT("leaks", RECORDING, "--at", moment));
  cr_assert(json_is_true(json_at(REPORT("fragmentation", RECORDING, "--at", moment), "measured")));
  assert_ok(child_finish(juggler.child));
}
