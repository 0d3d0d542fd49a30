/* `snapshot`, and what the reports make of one. */
#include "harness/harness.h"

#include <signal.h>

enum { MIB = 1 << 20 };

static Child *start_server(long *pid) {
  require_snapshots();
  Child *child = child_start(RECORD_ARGS("--", program("scans/server")));
  *pid = child_await(child, "ready");
  return child;
}

static Outcome snapshot(long pid) { return HEAPLEDGER("snapshot", formatted("%ld", pid)); }

static void record_server(void) {
  long pid = 0;
  Child *child = start_server(&pid);
  assert_contains(assert_ok(snapshot(pid)).out, "--at snapshot:1");
  assert_ok(child_finish(child));
}

Test(snapshot, shows_the_heap_as_it_was) {
  record_server();
  json_t *then = json_at(REPORT("leaks", RECORDING, "--at", "snapshot:1"), "sites");
  json_t *at_exit = json_at(REPORT("leaks", RECORDING), "sites");
  cr_assert_eq(sum_matching(then, "make_value<add_entry", "bytes"), 1000 * 1000);
  cr_assert_eq(sum_matching(at_exit, "make_value<add_entry", "bytes"), 0);
  assert_contains(assert_status(HEAPLEDGER("leaks", RECORDING, "--at", "snapshot:3"), 2).err, "3");
}

Test(snapshot, is_the_default_while_the_process_runs) {
  long pid = 0;
  Child *child = start_server(&pid);
  cr_assert_eq(integer_at(REPORT("leaks", RECORDING), "totals.reachable.blocks"), 0);
  assert_ok(snapshot(child_pid(child)));
  cr_assert_eq(integer_at(REPORT("leaks", RECORDING), "totals.lost.bytes"), 64);
  assert_ok(child_finish(child));
}

Test(snapshot, makes_nothing_resident_and_stores_no_contents) {
  long pid = 0;
  Child *child = start_server(&pid);
  assert_ok(snapshot(pid));
  child_send(child, "\n");
  cr_assert_lt(child_await(child, "resident"), 16 * MIB);
  assert_ok(child_finish(child));
  require_command("lz4");
  assert_status(RUN("sh", "-c", "lz4 -dc " RECORDING "/*.lz4 | grep -c battery"), 1);
}

Test(snapshot, loses_no_signal_and_no_block_of_a_restless_process) {
  enum { SNAPSHOTS = 20 };
  require_snapshots();
  Child *child = child_start(RECORD_ARGS("--", program("scans/restless")));
  long pid = child_await(child, "ready");
  for (int i = 0; i < SNAPSHOTS; i++) assert_ok(snapshot(pid));
  assert_ok(child_finish(child));
  for (int number = 1; number <= SNAPSHOTS + 1; number++) {
    json_t *report = REPORT("leaks", RECORDING, "--at", formatted("snapshot:%d", number));
    cr_expect_eq(integer_at(report, "totals.lost.blocks"), 0, "snapshot %d", number);
    cr_expect_eq(integer_at(report, "totals.unchecked.blocks"), 0, "snapshot %d", number);
  }
}

Test(snapshot, leaves_a_stopped_process_stopped) {
  long pid = 0;
  Child *child = start_server(&pid);
  const char *is_stopped = formatted("until grep -q 'State:.T' /proc/%ld/status; do :; done", pid);
  kill((pid_t)pid, SIGSTOP);
  assert_ok(RUN("sh", "-c", is_stopped));
  assert_ok(snapshot(pid));
  assert_ok(RUN("sh", "-c", is_stopped));
  kill((pid_t)pid, SIGCONT);
  assert_ok(child_finish(child));
}

Test(snapshot, works_without_ptrace) {
  g_setenv("ASAN_OPTIONS", "detect_leaks=0", true); /* LeakSanitizer itself needs ptrace. */
  long pid = 0;
  Child *child = start_server(&pid);
  Outcome outcome = RUN(program("scans/without_ptrace"), "kill", HEAPLEDGER_PATH, "snapshot",
                        formatted("%ld", pid));
  assert_contains(assert_ok(outcome).err, "ptrace is denied");
  assert_ok(child_finish(child));
  json_t *report = REPORT("leaks", RECORDING, "--at", "snapshot:1");
  cr_assert_eq(integer_at(report, "totals.lost.blocks"), 0);
  cr_assert_eq(sum_matching(json_at(report, "sites"), "drop_list", "bytes"), 64 + 10 * 48);
}

Test(snapshot, is_suggested_when_a_report_is_given_a_pid) {
  assert_contains(assert_status(HEAPLEDGER("leaks", "4242"), 2).err,
                  "of process 4242, use `heapledger snapshot`");
}

Test(snapshot, names_what_is_wrong_with_its_argument) {
  assert_contains(assert_status(HEAPLEDGER("snapshot"), 2).err, "pid");
  assert_contains(assert_status(HEAPLEDGER("snapshot", "server"), 2).err,
                  "'server' is not a pid; for a program's name, write $(pidof NAME)");
  assert_contains(assert_status(snapshot(INT32_MAX), 2).err, "no process");
}

static json_t *node_of(json_t *report, int64_t id) {
  json_t *nodes = json_at(report, "nodes");
  for (size_t i = 0; i < json_array_size(nodes); i++)
    if (integer_at(json_array_get(nodes, i), "id") == id) return json_array_get(nodes, i);
  cr_assert_fail("there is no node %ld", (long)id);
  return NULL;
}

Test(retainers, say_who_keeps_a_site_alive) {
  record_server();
  json_t *report =
      REPORT("graph", RECORDING, "--retainers", "--at", "snapshot:1", "--function", "make_value");
  cr_assert_eq(json_array_size(json_at(report, "paths.0.steps")), 3);
  cr_assert_str_eq(string_at(node_of(report, integer_at(report, "paths.0.steps.0")), "root.name"),
                   "cache");
  cr_assert(site_matches(node_of(report, integer_at(report, "paths.0.steps.1")), "add_entry"));
  cr_assert(site_matches(node_of(report, integer_at(report, "paths.0.steps.2")), "make_value"));
}

Test(retainers, count_what_only_a_holder_holds) {
  record_server();
  json_t *report = REPORT("graph", RECORDING, "--retainers", "--at", "snapshot:1");
  json_t *nodes = json_at(report, "nodes");
  int64_t values = sum_matching(nodes, "make_value<add_entry", "retained_bytes");
  cr_assert_eq(values, 1000 * 1000);
  cr_assert_eq(sum_matching(nodes, "add_entry", "retained_bytes") - values, 1000 * (24 + 1000));
  cr_assert_str_eq(string_at(node_of(report, integer_at(report, "tree.0.node")), "root.name"),
                   "reserve");

  const char *text =
      assert_ok(HEAPLEDGER("graph", RECORDING, "--retainers", "--at", "snapshot:1")).out;
  assert_contains(text, "the global `cache` in server");
  assert_contains(text, "the global `schema` in server, with other roots");
  const char *dot = assert_ok(HEAPLEDGER("graph", RECORDING, "--retainers", "--at", "snapshot:1",
                                         "--format", "dot"))
                        .out;
  assert_contains(dot, "digraph retainers {");
  assert_contains(dot, "[label=\"999\"]");
}

Test(snapshot, tells_a_stopped_recording_from_a_deleted_one) {
  require_snapshots();
  Child *server =
      child_start(RECORD_ARGS("--max-size", "1MiB", "--", program("subjects/server"), "1500000"));
  long pid = child_await(server, "ready");
  assert_contains(assert_status(snapshot(pid), 2).err, "has stopped");
  assert_ok(RUN("rm", "-r", RECORDING));
  assert_contains(assert_status(snapshot(pid), 2).err, "has been deleted");
  assert_ok(child_finish(server));
}
