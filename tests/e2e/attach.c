/* What `attach` records, and what `detach` gives back. */
#include "harness/attachment.h"

#include <signal.h>

Test(attach, records_exactly_what_happens_meanwhile_each_time) {
  launch_service();
  record_step("first", "w");
  step("w");
  record_step("second", "w");
  finish();
  assert_one_work("first");
  assert_one_work("second");
  cr_assert_str_eq(string_at(REPORT("summary", "first"), "processes.0.ending"), "detached");
}

Test(attach, judges_old_blocks_and_lets_them_be_freed) {
  launch_service();
  record_step(RECORDING, "e");
  finish();
  cr_assert_eq(bytes_judged(RECORDING, "lost", NULL), 5 * 2008);
  cr_assert_lt(bytes_judged(RECORDING, "reachable", NULL), 20 * 1000);
  assert_no_anomaly(RECORDING);
}

Test(attach, names_the_largest_leak_that_has_a_stack) {
  launch_service();
  record_step("idle", "");
  record_step("busy", "p");
  finish();
  const char *finding = string_at(REPORT("summary", "busy"), "findings.0.text");
  assert_contains(finding, "The largest site since the attach is ");
  assert_contains(finding, "lose_in_plugin");
  cr_assert(g_str_has_suffix(string_at(REPORT("summary", "idle"), "findings.0.text"), "5 blocks."));
}

Test(attach, follows_children_and_later_libraries) {
  launch_service();
  record_step(RECORDING, "pcp");
  step("cp");
  finish();
  assert_children(RECORDING);
  cr_assert_eq(bytes_judged(RECORDING, "lost", "lose_in_plugin<main"), 2 * 2200);
  cr_assert_str_eq(warnings_of(assert_no_anomaly(RECORDING)), "");
}

Test(attach, follows_new_and_delete) {
  launch(ARGS(program("attach/objects")));
  record_step(RECORDING, "");
  finish();
  cr_assert_eq(bytes_judged(RECORDING, "lost", "lose_order"), 720);
  assert_no_anomaly(RECORDING);
}

Test(attach, ends_after_the_programs_exit_handlers) {
  launch_service();
  attach(RECORDING);
  step("wa");
  finish();
  assert_one_work(RECORDING);
  cr_assert_str_eq(string_at(REPORT("summary", RECORDING), "processes.0.ending"), "exit");
  cr_assert_eq(bytes_judged(RECORDING, "reachable", "main"), 20 * 400);
}

Test(attach, calls_nothing_lost_that_was_freed_past_the_hooks) {
  launch_service();
  record_step(RECORDING, "b");
  finish();
  cr_assert_eq(allocations(RECORDING, "free_past_hooks"), 100);
  cr_assert_eq(bytes_judged(RECORDING, "lost", "free_past_hooks"), 0);
}

Test(attach, samples_only_while_it_is_asked_to) {
  launch_service();
  assert_ok(HEAPLEDGER("attach", subject_pid, "-o", "sampled", "--sample", "1GB"));
  step("w");
  detach();
  record_step("whole", "w");
  finish();
  cr_assert(json_is_true(json_at(REPORT("summary", "sampled"), "estimated")));
  assert_one_work("whole");
}

Test(attach, names_the_functions_of_a_program_that_was_replaced) {
  assert_ok(RUN("cp", program("attach/service"), "service"));
  launch(ARGS("./service"));
  assert_ok(RUN("install", "/bin/true", "service"));
  record_step(RECORDING, "w");
  finish();
  assert_one_work(RECORDING);
}

static const char *growth_of_replaced_table(const char *sample) {
  launch_service();
  step("t");
  assert_ok(HEAPLEDGER("attach", subject_pid, "-o", RECORDING, "--sample", sample));
  step("r");
  detach();
  finish();
  return string_at(REPORT("growth", RECORDING), "status");
}

Test(attach, sees_old_blocks_being_replaced) {
  cr_assert_str_neq(growth_of_replaced_table("0"), "trouble");
}

Test(attach, doubts_growth_that_may_replace_unknown_blocks) {
  cr_assert_str_eq(growth_of_replaced_table("1kB"), "unknown");
  assert_contains(HEAPLEDGER("growth", RECORDING).out, "replacing");
}

static void check_allocator(const char *library) {
  if (*RUN("env", formatted("LD_PRELOAD=%s", library), "true").err)
    cr_skip_test("%s is not installed", library);
  launch(ARGS("env", formatted("LD_PRELOAD=%s", library), program("attach/service")));
  record_step(RECORDING, "webp");
  step("w");
  finish();
  cr_assert_eq(allocations(RECORDING, "parse_requests"), 5000);
  cr_assert_eq(allocations(RECORDING, "lose_in_plugin"), 1);
  cr_assert_eq(live_bytes_under("parse_requests"), 0);
  cr_assert_eq(bytes_judged(RECORDING, "lost", "keep_sessions"), 0);
  cr_assert_eq(bytes_judged(RECORDING, "lost", "free_past_hooks"), 0);
  assert_no_anomaly(RECORDING);
}

Test(attach, jemalloc) { check_allocator("libjemalloc.so.2"); }
Test(attach, tcmalloc) { check_allocator("libtcmalloc_minimal.so.4"); }
Test(attach, mimalloc) { check_allocator("libmimalloc.so"); }

Test(attach, gives_python_its_frames_and_then_its_allocator_back) {
  require_command("/usr/bin/python3");
  write_file("app.py", "import ctypes, os, sys\n"
                       "def allocator():\n"
                       "    words = (ctypes.c_long * 5)()\n"
                       "    ctypes.pythonapi.PyMem_GetAllocator(2, words)\n"
                       "    return words[1]\n"
                       "def remember(kept):\n"
                       "    for i in range(1000): kept.append(bytes(100))\n"
                       "print('ready', os.getpid(), flush=True)\n"
                       "kept = []\n"
                       "for line in sys.stdin:\n"
                       "    remember(kept)\n"
                       "    print('done', allocator(), flush=True)\n");
  launch(ARGS("/usr/bin/python3", "app.py"));
  long own = step("");
  record_step("first", "");
  cr_assert_eq(step(""), own);
  record_step("second", "");
  finish();
  cr_assert_geq(allocations("first", "remember"), 1000);
  cr_assert_geq(allocations("second", "remember"), 1000);
  assert_no_anomaly("second");
}

static long start_worker(void) {
  child_send(subject, "f");
  return child_await(subject, "worker");
}

Test(attach, for_a_time_detaches_by_itself_and_when_interrupted) {
  launch_service();
  assert_contains(assert_ok(HEAPLEDGER("attach", subject_pid, "--for", "10ms")).out,
                  "heapledger summary");
  cr_assert_eq(count_files(formatted("heapledger.service.%s/*.lz4", subject_pid)), 1);

  Child *timer = child_start(ARGS("sh", "-c",
                                  "\"$0\" attach $1 --for 1h -o " RECORDING
                                  " >said & until test -s said; do sleep 0.01; done;"
                                  "echo began $!; wait $!",
                                  HEAPLEDGER_PATH, subject_pid));
  pid_t command = (pid_t)child_await(timer, "began");
  step("w");
  long worker = start_worker();
  kill(command, SIGTERM);
  assert_status(child_finish(timer), 128 + SIGTERM);
  cr_assert(!is_recorded(worker) && !is_recorded(child_pid(subject)));
  finish();
  assert_one_work(RECORDING);
}

Test(detach, ends_what_record_began_in_all_descendants) {
  launch(RECORD_ARGS("--", program("attach/service")));
  step("w");
  long worker = start_worker();
  cr_assert(is_recorded(worker));
  detach();
  cr_assert(!is_recorded(worker));
  step("wc");
  record_step("again", "wc");
  assert_ok(child_finish(subject));
  cr_assert_eq(count_files(RECORDING "/*.lz4"), 2);
  assert_one_work(RECORDING);
  assert_one_work("again");
  assert_children("again");
}

static const char *describe_bindings(void) {
  child_send(subject, "m");
  long in_table = child_await(subject, "malloc");
  return formatted("%ld %ld", in_table, child_await(subject, "symbol"));
}

static const char *describe_holdings(void) {
  const char *maps = RUN("sh", "-c", "grep -v 'heap]\\|stack]' $0", in_proc("maps")).out;
  return formatted("%s%s", RUN("ls", in_proc("fd")).out, maps);
}

Test(detach, gives_back_bindings_memory_and_descriptors) {
  launch_service();
  const char *bindings = describe_bindings();
  const char *descriptors = RUN("ls", in_proc("fd")).out;
  attach("first");
  cr_assert_str_neq(describe_bindings(), bindings);
  detach();
  cr_assert_str_eq(describe_bindings(), bindings);
  cr_assert_str_eq(RUN("ls", in_proc("fd")).out, descriptors);
  const char *holdings = describe_holdings();
  record_step("second", "w");
  cr_assert_str_eq(describe_holdings(), holdings);
  finish();
}
