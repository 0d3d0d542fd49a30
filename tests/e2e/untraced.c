/* `snapshot` of a process that has no recorder, and what the reports make of one. */
#include "harness/harness.h"

#include <unistd.h>

enum { MIB = 1 << 20, KEPT_BYTES = 1000 * 296, LOST_BLOCKS = 100, LOST_BYTES = 100 * 1000 };

#define SERVER program("untraced/server")

typedef struct {
  Child *child;
  const char *pid;
} Server;

static Server start(Arguments command) {
  require_snapshots();
  Child *child = child_start(command);
  return (Server){child, formatted("%ld", child_await(child, "ready"))};
}

static void snapshot(Server server, const char *recording) {
  assert_ok(HEAPLEDGER("snapshot", server.pid, "-o", recording));
}

static void serve_more(Server server) {
  child_send(server.child, "\n");
  child_await(server.child, "ready");
}

static void snapshot_once(Arguments command) {
  Server server = start(command);
  snapshot(server, "now");
  assert_ok(child_finish(server.child));
}

static void assert_truth_of_server(void) {
  json_t *leaks = REPORT("leaks", "now");
  cr_assert_eq(integer_at(leaks, "totals.lost.blocks"), LOST_BLOCKS);
  cr_assert_eq(integer_at(leaks, "totals.lost.bytes"), LOST_BYTES);
  cr_assert_eq(integer_at(leaks, "totals.possible.blocks"), 0);
  cr_assert_str_eq(warnings_of(leaks), "");
  json_t *summary = REPORT("summary", "now");
  cr_assert_str_eq(string_at(summary, "holders.0.path"), "g_table");
  assert_contains(string_at(summary, "holders.1.path"), "g_server");
  cr_assert_eq(integer_at(summary, "holders.1.bytes"), KEPT_BYTES);
  cr_assert_eq(integer_at(summary, "holders.1.blocks"), 1000);
}

Test(untraced, gets_verdicts_and_holders_and_stays_as_it_was) {
  Server server = start(ARGS(SERVER));
  const char *maps = formatted("/proc/%s/maps", server.pid);
  const char *before = read_file(maps, NULL);
  snapshot(server, "now");
  cr_assert_str_eq(read_file(maps, NULL), before);
  assert_ok(child_finish(server.child));
  assert_truth_of_server();
  json_t *ledger = REPORT("fragmentation", "now");
  cr_assert(json_is_true(json_at(ledger, "healthy")));
  cr_assert_lt(integer_at(ledger, "unexplained_bytes"), MIB / 4);
}

Test(untraced, has_sizes_of_live_blocks_and_none_of_allocations) {
  snapshot_once(ARGS(SERVER));
  const char *text = assert_ok(HEAPLEDGER("top", "now", "--sizes")).out;
  assert_contains(text, "live blocks");
  cr_assert_null(strstr(text, " 0 B"), "%s", text);
}

Test(untraced, does_not_take_all_that_pins_for_one_site) {
  snapshot_once(ARGS(program("fragmentation/scenes"), "pinned_pages"));
  const char *finding = string_at(REPORT("fragmentation", "now"), "finding");
  assert_contains(finding, "live blocks from before the recording. To learn the call sites");
}

Test(untraced, is_compared_by_holder) {
  Server server = start(ARGS(SERVER));
  snapshot(server, "now");
  serve_more(server);
  snapshot(server, "later");
  json_t *diff = REPORT("diff", "now", "later");
  cr_assert_eq(json_array_size(json_at(diff, "sites")), 2);
  cr_assert_str_eq(string_at(diff, "sites.0.root.name"), "g_server");
  cr_assert_eq(integer_at(diff, "sites.0.bytes"), KEPT_BYTES);
  cr_assert_str_eq(string_at(diff, "sites.1.holder"), "[lost]");
  cr_assert_eq(integer_at(diff, "sites.1.blocks"), LOST_BLOCKS);
  cr_assert_gt(integer_at(diff, "after.resident_bytes"), integer_at(diff, "before.resident_bytes"));
  assert_contains(assert_ok(HEAPLEDGER("diff", "now", "later", "--format", "markdown")).out,
                  "g_server");
  assert_status(HEAPLEDGER("diff", "now", "later", "--by", "count"), 2);
}

Test(untraced, several_go_into_one_recording_though_one_has_ended) {
  Server first = start(ARGS(SERVER));
  Server second = start(ARGS(SERVER));
  Outcome outcome = HEAPLEDGER("snapshot", first.pid, "2147483647", second.pid, "-o", "now");
  assert_contains(assert_status(outcome, 2).err, "2147483647");
  cr_assert_eq(json_array_size(json_at(REPORT("summary", "now"), "processes")), 2);
  cr_assert_eq(integer_at(REPORT("leaks", "now"), "totals.lost.bytes"), 2 * LOST_BYTES);
}

Test(untraced, passes_no_limit_and_shows_no_trend) {
  snapshot_once(ARGS(SERVER));
  static const char *const limits[] = {"--max-peak=1GB", "--max-allocations=1"};
  for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
    Outcome outcome = HEAPLEDGER("check", "now", limits[i]);
    cr_assert_neq(outcome.status, 0);
    assert_contains(outcome.out, "only scanned");
  }
  cr_assert_str_eq(string_at(REPORT("growth", "now"), "status"), "unknown");
}

static void assert_no_all_clear(const char *reason) {
  json_t *leaks = REPORT("leaks", "now");
  cr_assert_str_eq(string_at(leaks, "status"), "unknown");
  cr_assert_eq(integer_at(leaks, "totals.lost.blocks"), 0);
  assert_contains(warnings_of(REPORT("top", "now")), reason);
  cr_assert_str_eq(string_at(REPORT("fragmentation", "now"), "status"), "unknown");
  assert_contains(assert_ok(HEAPLEDGER("diff", "now", "now")).out, "not known");
}

Test(untraced, with_another_allocator_gets_the_rows_that_can_be_known) {
  if (*RUN("env", "LD_PRELOAD=libjemalloc.so.2", "true").err)
    cr_skip_test("libjemalloc.so.2 is not installed");
  snapshot_once(ARGS("env", "LD_PRELOAD=libjemalloc.so.2", SERVER));
  assert_no_all_clear("another allocator");
  json_t *resident = json_at(REPORT("summary", "now"), "resident");
  cr_assert_gt(integer_at(resident, "unsplit_bytes"), 4 * MIB);
  cr_assert_gt(integer_at(resident, "files_bytes"), 0);
  cr_assert_null(json_object_get(resident, "live_bytes"));
}

Test(untraced, with_a_small_heap_of_another_allocator_counts_it) {
  if (*RUN("env", "LD_PRELOAD=libjemalloc.so.2", "true").err)
    cr_skip_test("libjemalloc.so.2 is not installed");
  require_snapshots();
  Child *child =
      child_start(ARGS("env", "LD_PRELOAD=libjemalloc.so.2", "sh", "-c", "echo ready $$; read _"));
  assert_ok(HEAPLEDGER("snapshot", "-o", "now", formatted("%ld", child_await(child, "ready"))));
  child_finish(child);
  cr_assert_gt(integer_at(REPORT("summary", "now"), "resident.unsplit_bytes"), 0);
}

Test(untraced, with_a_corrupt_heap_gets_no_verdict) {
  snapshot_once(ARGS(SERVER, "corrupt"));
  assert_no_all_clear("could not be walked");
}

Test(untraced, is_compared_with_nothing_that_is_unknown) {
  snapshot_once(ARGS(SERVER, "corrupt"));
  Server server = start(ARGS(SERVER));
  snapshot(server, "later");
  assert_ok(child_finish(server.child));
  json_t *diff = REPORT("diff", "now", "later");
  cr_assert_eq(json_array_size(json_at(diff, "sites")), 0);
  cr_assert(json_is_null(json_at(diff, "before.lost_bytes")));
  assert_ok(HEAPLEDGER("record", "-o", "whole", "--", "true"));
  assert_contains(assert_status(HEAPLEDGER("diff", "whole", "later"), 2).err,
                  "later is a snapshot");
}

Test(untraced, gets_no_all_clear_for_its_python_objects) {
  require_command("python3");
  snapshot_once(
      ARGS("python3", "-c", "import os; print('ready', os.getpid(), flush=True); os.read(0, 1)"));
  json_t *leaks = REPORT("leaks", "now");
  cr_assert_str_neq(string_at(leaks, "status"), "clear");
  assert_contains(string_at(leaks, "doubts.0.reason"), "Python objects");

  Server leaky = start(ARGS(SERVER));
  snapshot(leaky, "earlier");
  assert_ok(child_finish(leaky.child));
  const char *diff = assert_ok(HEAPLEDGER("diff", "earlier", "now", "--format", "markdown")).out;
  assert_contains(diff, "or more | unknown |");
  cr_assert_null(strstr(diff, "Lost memory fell"));
}

Test(untraced, leaves_no_secret_in_the_recording) {
  require_command("lz4");
  snapshot_once(ARGS("env", "TOKEN=swordfish", SERVER, "--password=hunter2"));
  assert_status(RUN("sh", "-c", "lz4 -dc now/*.lz4 | grep -c 'battery\\|hunter2\\|swordfish'"), 1);
  assert_contains(string_at(REPORT("summary", "now"), "processes.0.command"), "--password=***");
  cr_assert_str_eq(assert_ok(RUN("find", "now", "-type", "f", "-perm", "/077")).out, "");
}

Test(untraced, may_be_another_users) {
  if (geteuid() != 0) cr_skip_test("only root can change user");
  assert_ok(RUN("sh", "-c", "cp \"$0\" server && chmod 755 . server", SERVER));
  snapshot_once(ARGS("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "./server"));
  assert_truth_of_server();
}

/* Its program is at a path that we do not have, and it knows itself as pid 1. */
Test(untraced, may_be_in_a_container) {
  if (geteuid() != 0) cr_skip_test("a container needs root");
  Server server = start(ARGS("unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c",
                             "mkdir image && mount -t tmpfs none image && cp \"$0\" image/server &&"
                             "exec image/server",
                             SERVER));
  server.pid = formatted("%d", first_child_of(child_pid(server.child)));
  snapshot(server, "now");
  assert_ok(child_finish(server.child));
  assert_truth_of_server();
}

/* ---- The same answers as with a recorder ----------------------------------------------------- */

static const char *linger_library(void) {
  g_autofree char *directory = g_path_get_dirname(program("untraced/linger"));
  return preloadable(formatted("%s/liblinger.so", directory));
}

static void snapshot_both_ways(const char *library, Arguments command) {
  const char *preload = formatted("LD_PRELOAD=%s", library);
  assert_ok(RUN("rm", "-rf", RECORDING, "now"));
  snapshot_once(joined(ARGS("env", preload), command));
  Server traced = start(joined(ARGS("env", "HEAPLEDGER_OUTPUT=" RECORDING,
                                    formatted("%s %s", preload_variable(RECORDER_PATH), library)),
                               command));
  assert_ok(HEAPLEDGER("snapshot", traced.pid));
  assert_ok(child_finish(traced.child));
}

/* A chunk is less than 48 bytes over its request, and a mapping of its own less than a page. */
static void expect_same_verdicts(const char *name) {
  static const char *const verdicts[] = {"lost", "indirect", "possible", "unchecked"};
  json_t *traced = json_at(REPORT("leaks", RECORDING, "--at", "snapshot:1"), "totals");
  json_t *untraced = json_at(REPORT("leaks", "now"), "totals");
  for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++) {
    json_t *wanted = json_at(traced, verdicts[i]), *found = json_at(untraced, verdicts[i]);
    int64_t blocks = integer_at(wanted, "blocks"), bytes = integer_at(wanted, "bytes");
    int64_t rounding = integer_at(found, "bytes") - bytes;
    cr_expect_eq(integer_at(found, "blocks"), blocks, "%s: %s", name, verdicts[i]);
    cr_expect(rounding >= 0 && rounding <= 48 * blocks + (bytes >= MIB ? getpagesize() : 0),
              "%s: %s", name, verdicts[i]);
  }
}

Test(untraced, gets_the_verdicts_of_a_traced_process) {
  static const char *const names[] = {
      "correct_program", "cycle",         "dead_frame", "dropped",    "freed_holder",   "global",
      "indirect",        "masked_thread", "interior",   "plugin_tls", "protected_page", "own_mmap"};
  const char *linger = linger_library();
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    snapshot_both_ways(linger, ARGS(program(formatted("leaks/%s", names[i]))));
    expect_same_verdicts(names[i]);
  }
}

/* The first holds a block from memory that it took with sbrk. */
Test(untraced, loses_as_many_blocks_and_threads_as_a_traced_process) {
  static const char *const names[] = {"leaks/unusual_holders", "leaks/ended_thread",
                                      "leaks/detached_thread"};
  const char *linger = linger_library();
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    snapshot_both_ways(linger, ARGS(program(names[i])));
    json_t *traced = REPORT("leaks", RECORDING, "--at", "snapshot:1");
    cr_expect_eq(integer_at(REPORT("leaks", "now"), "totals.lost.blocks"),
                 integer_at(traced, "totals.lost.blocks"), "%s", names[i]);
  }
}

/* Nothing tells that the stack of one of them was the program's own. */
Test(untraced, leaks_the_threads_that_it_never_joined) {
  Server server = start(
      ARGS("env", formatted("LD_PRELOAD=%s", linger_library()), program("leaks/unjoined_threads")));
  server.pid = formatted("%d", child_pid(server.child)); /* Its child is the first to linger. */
  snapshot(server, "now");
  assert_ok(child_finish(server.child));
  json_t *leaks = REPORT("leaks", "now");
  cr_assert_eq(integer_at(leaks, "totals.lost.blocks"), 40 + 1);
  cr_assert_str_eq(string_at(leaks, "sites.0.heap"), "stacks");
}

Test(untraced, may_be_static) {
  snapshot_once(ARGS(program("untraced/static")));
  json_t *leaks = REPORT("leaks", "now");
  cr_assert_eq(integer_at(leaks, "totals.lost.blocks"), 1);
  cr_assert_eq(integer_at(leaks, "totals.lost.bytes"), 1000);
}

Test(untraced, gets_the_trimmable_bytes_of_a_traced_process) {
  static const char *const scenes[] = {"pinned_pages", "top_survivor", "arena_tops", "cached_top",
                                       "healthy"};
  for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++) {
    snapshot_both_ways("", ARGS(program("fragmentation/scenes"), scenes[i]));
    json_t *traced = REPORT("fragmentation", RECORDING, "--at", "snapshot:1");
    json_t *untraced = REPORT("fragmentation", "now");
    cr_expect_leq(
        llabs(integer_at(traced, "trimmable_bytes") - integer_at(untraced, "trimmable_bytes")),
        4 * getpagesize(), "%s", scenes[i]);
    cr_expect_str_eq(string_at(untraced, "status"), string_at(traced, "status"), "%s", scenes[i]);
  }
}
