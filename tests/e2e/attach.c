/* `attach` and `detach`: what they record, that they do no harm, and when they refuse. */
#include "common/format/container.h"
#include "harness/harness.h"

#include <gnu/libc-version.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define AS_NOBODY "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"

static Child *child;
static const char *pid;

static void launch(Arguments command) {
  require_snapshots();
  child = child_start(command);
  pid = formatted("%ld", child_await(child, "ready"));
}

static void launch_service(void) { launch(ARGS(program("attach/service"))); }

static long step(const char *commands) {
  child_send(child, formatted("%s\n", commands));
  return child_await(child, "done");
}

static void attach(const char *recording) { assert_ok(HEAPLEDGER("attach", pid, "-o", recording)); }

static void detach(void) { assert_ok(HEAPLEDGER("detach", pid)); }

static void record_step(const char *recording, const char *commands) {
  attach(recording);
  step(commands);
  detach();
}

static void finish(void) { cr_assert_str_eq(assert_ok(child_finish(child)).err, ""); }

static const char *in_proc(const char *name) { return formatted("/proc/%s/%s", pid, name); }

static int64_t allocations(const char *recording, const char *pattern) {
  json_t *top = REPORT("top", recording, "--by", "count", "--limit", "0");
  return sum_matching(json_at(top, "sites"), pattern, "blocks");
}

/* With no pattern, those from before the attach. */
static int64_t bytes_judged(const char *recording, const char *verdict, const char *pattern) {
  json_t *sites = json_at(REPORT("leaks", recording, "--limit", "0"), "sites");
  int64_t bytes = 0;
  for (size_t i = 0; i < json_array_size(sites); i++) {
    json_t *site = json_array_get(sites, i);
    bool matches =
        pattern ? site_matches(site, pattern) : json_is_true(json_at(site, "before_attach"));
    if (matches && strcmp(string_at(site, "verdict"), verdict) == 0)
      bytes += integer_at(site, "bytes");
  }
  return bytes;
}

static json_t *assert_no_anomaly(const char *recording) {
  json_t *summary = REPORT("summary", recording, "--limit", "0");
  cr_assert_eq(sum_of(json_at(summary, "processes"), "unmatched_frees"), 0);
  cr_assert_eq(sum_of(json_at(summary, "processes"), "overlaps"), 0);
  return summary;
}

static void assert_one_work(const char *recording) {
  cr_assert_eq(allocations(recording, "parse_requests<main"), 5000);
  cr_assert_eq(bytes_judged(recording, "lost", "lose_replies"), 30 * 700);
  cr_assert_eq(bytes_judged(recording, "reachable", "keep_sessions"), 20 * 400);
  json_t *summary = assert_no_anomaly(recording);
  cr_assert(is_complete(summary), "%s", warnings_of(summary));
}

static void assert_children(const char *recording) {
  cr_assert_eq(bytes_judged(recording, "lost", "lose_in_child"), 7500);
  cr_assert_eq(bytes_judged(recording, "lost", "lose_after_exec"), 3 * 3300);
}

/* ---- What is recorded ------------------------------------------------------------------------ */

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
  assert_ok(HEAPLEDGER("attach", pid, "-o", "sampled", "--sample", "1GB"));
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
  assert_ok(HEAPLEDGER("attach", pid, "-o", RECORDING, "--sample", sample));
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
  child_send(child, "f");
  return child_await(child, "worker");
}

static bool is_recorded(long process) {
  return strstr(read_file(formatted("/proc/%ld/maps", process), NULL), ".buffers") != NULL;
}

Test(attach, for_a_time_detaches_by_itself_and_when_interrupted) {
  launch_service();
  assert_contains(assert_ok(HEAPLEDGER("attach", pid, "--for", "10ms")).out, "heapledger summary");
  cr_assert_eq(count_files(formatted("heapledger.service.%s/*.lz4", pid)), 1);

  Child *timer = child_start(ARGS("sh", "-c",
                                  "\"$0\" attach $1 --for 1h -o " RECORDING
                                  " >said & until test -s said; do sleep 0.01; done;"
                                  "echo began $!; wait $!",
                                  HEAPLEDGER_PATH, pid));
  pid_t command = (pid_t)child_await(timer, "began");
  step("w");
  long worker = start_worker();
  kill(command, SIGTERM);
  assert_status(child_finish(timer), 128 + SIGTERM);
  cr_assert(!is_recorded(worker) && !is_recorded(child_pid(child)));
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
  assert_ok(child_finish(child));
  cr_assert_eq(count_files(RECORDING "/*.lz4"), 2);
  assert_one_work(RECORDING);
  assert_one_work("again");
  assert_children("again");
}

static const char *describe_bindings(void) {
  child_send(child, "m");
  long in_table = child_await(child, "malloc");
  return formatted("%ld %ld", in_table, child_await(child, "symbol"));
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

/* ---- Other users and containers -------------------------------------------------------------- */

/* Returns the path of a copy of the service that any user can run. */
static const char *public_service(void) {
  if (geteuid() != 0) cr_skip_test("only root can change its user");
  require_command("setpriv");
  assert_ok(RUN("install", "-m", "755", program("attach/service"), "service"));
  chmod(scratch_directory(), 0755);
  return formatted("%s/service", scratch_directory());
}

/* A copy of the command, whose recorder only root can read. */
static const char *private_command(void) {
  mkdir("private", S_IRWXU);
  assert_ok(RUN("cp", HEAPLEDGER_PATH, RECORDER_PATH, "private"));
  return "private/heapledger";
}

static void assert_private(void) { assert_status(RUN(AS_NOBODY, "ls", RECORDING), 2); }

Test(attach, to_another_users_process_and_its_children) {
  launch(ARGS(AS_NOBODY, public_service()));
  assert_ok(RUN(private_command(), "attach", pid, "-o", RECORDING));
  step("wc");
  detach();
  record_step("again", "wc");
  finish();
  assert_one_work(RECORDING);
  assert_children(RECORDING);
  assert_children("again");
  assert_private();
}

/* The keeper lifts the limit once it has come. */
Test(attach, has_another_users_trace_folded) {
  enum { STEPS = 20 };
  launch(ARGS(AS_NOBODY, public_service()));
  assert_ok(HEAPLEDGER("attach", pid, "-o", RECORDING, "--keep", "1MB"));
  const char *await = "until test $(od -An -j16 -N8 -tu8 $0) -gt 1000000; do sleep 0.02; done";
  assert_ok(RUN("sh", "-c", await, RECORDING "/user.65534/.size"));
  for (int i = 0; i < STEPS; i++) step("s");
  assert_ok(
      RUN("sh", "-c", "until test -e $0; do sleep 0.02; done", RECORDING "/" FOLDED_FILE_NAME));
  detach();
  finish();
  cr_assert_eq(allocations(RECORDING, "scatter"), STEPS * 50000);
}

Test(attach, to_root_without_its_capabilities) {
  launch(ARGS("setpriv", "--bounding-set=-all", public_service()));
  assert_ok(RUN("install", "-d", "-m", "700", "-o", "65534", "home"));
  record_step("home/" RECORDING, "w");
  finish();
  assert_one_work("home/" RECORDING);
}

Test(record, follows_an_exec_as_another_user) {
  const char *service = public_service();
  launch(ARGS(private_command(), "record", "-o", RECORDING, "--", AS_NOBODY, service));
  step("wc");
  assert_lacks(assert_ok(child_finish(child)).err, "not recording");
  assert_one_work(RECORDING);
  assert_children(RECORDING);
  assert_private();
}

/* Its root has the system's libraries and the service, and nothing of ours. */
static void launch_container(void) {
  public_service();
  if (RUN("unshare", "-mpf", "true").status) cr_skip_test("namespaces are denied");
  const char *enter = "mkdir -p root && mount -t tmpfs none root && cd root && mkdir proc && "
                      "for d in usr bin lib lib64; do test ! -e /$d || "
                      "{ mkdir $d && mount --bind /$d $d; }; done && cp ../service inner && "
                      "mount -t proc none proc && mount --move . / && exec chroot . /inner";
  launch(ARGS("unshare", "-mpf", "--kill-child", "sh", "-c", enter));
  pid_t outer = child_pid(child);
  pid = g_strstrip(read_file(formatted("/proc/%d/task/%d/children", outer, outer), NULL));
}

Test(attach, to_a_process_in_a_container) {
  launch_container();
  attach(RECORDING);
  const char *escapes = "for fd in $0/*; do test ! -e $fd/../../service || echo $fd; done";
  cr_assert_str_eq(RUN("sh", "-c", escapes, in_proc("fd")).out, "");
  step("wc");
  detach();
  finish();
  assert_one_work(RECORDING);
  assert_children(RECORDING);
}

Test(attach, lets_no_container_change_what_another_loads) {
  launch_container();
  Child *first = child;
  const char *first_pid = pid;
  launch_container();
  assert_ok(HEAPLEDGER("attach", first_pid, pid, "-o", RECORDING));
  step("w");
  assert_ok(HEAPLEDGER("detach", first_pid, pid));
  finish();
  assert_ok(child_finish(first));
  cr_assert_eq(count_files(RECORDING "/user.0.*/" RECORDER_COPY), 2);
  cr_assert_eq(json_array_size(json_at(REPORT("summary", RECORDING), "processes")), 2);
  assert_one_work(RECORDING);
}

Test(attach, copies_no_file_that_a_container_links_to) {
  launch_container();
  assert_ok(RUN("sh", "-c", "cp service private && echo secret >>private"));
  assert_ok(RUN("ln", "-sf", formatted("%s/private", scratch_directory()), in_proc("root/inner")));
  record_step(RECORDING, "w");
  finish();
  assert_ok(RUN("sh", "-c", "cmp service " RECORDING "/user.*/modules/*"));
}

Test(attach, takes_no_subdirectory_that_a_third_user_made) {
  launch(ARGS(AS_NOBODY, public_service()));
  assert_ok(RUN("install", "-d", "-o", "65533", RECORDING "/user.65534"));
  assert_contains(assert_status(HEAPLEDGER("attach", pid, "-o", RECORDING), 2).err, "someone else");
  finish();
}

Test(detach, reaches_a_child_that_changed_user_in_a_subdirectory) {
  const char *service = public_service();
  launch(ARGS("setpriv", "--bounding-set=-dac_override", "sh", "-c",
              "echo ready $$; read line; \"$@\"; exit $?", "sh", AS_NOBODY, service));
  attach(RECORDING);
  child_send(child, "\n");
  long worker = child_await(child, "ready");
  cr_assert(is_recorded(worker));
  detach();
  cr_assert(!is_recorded(worker));
  finish();
}

Test(detach, by_root_leaves_a_recording_to_its_user) {
  const char *service = public_service();
  assert_ok(RUN("install", "-d", "-o", "65534", "home"));
  assert_ok(RUN("install", HEAPLEDGER_PATH, RECORDER_PATH, "home"));
  launch(ARGS(AS_NOBODY, "home/heapledger", "record", "-o", "home/" RECORDING, "--", service));
  assert_ok(RUN("install", "/bin/true", service));
  assert_ok(HEAPLEDGER("detach", formatted("%d", child_pid(child))));
  assert_ok(child_finish(child));
  assert_ok(RUN(AS_NOBODY, "sh", "-c", "cksum $0/modules/* && rm -r $0", "home/" RECORDING));
}

/* ---- No harm --------------------------------------------------------------------------------- */

static void attach_often(Arguments command) {
  enum { ROUNDS = 3 };
  launch(command);
  for (int round = 0; round < ROUNDS; round++) {
    attach(formatted("round%d", round));
    detach();
  }
  finish();
  assert_no_anomaly(formatted("round%d", ROUNDS - 1));
}

Test(harmless, to_registers_and_errno) { attach_often(ARGS(program("attach/registers"))); }
Test(harmless, to_sleepers) { attach_often(ARGS(program("scans/sleepers"))); }
Test(harmless, to_transfers) { attach_often(ARGS(program("scans/transfers"))); }
Test(harmless, to_signals_and_short_threads) { attach_often(ARGS(program("scans/restless"))); }
Test(harmless, inside_malloc_dlopen_and_fork) { attach_often(ARGS(program("attach/hammer"))); }
Test(harmless, inside_a_handler) { attach_often(ARGS(program("attach/awkward"), "handler")); }

static void check_dlerror(const char *state) {
  if (strverscmp(gnu_get_libc_version(), "2.34") < 0)
    cr_skip_test("this glibc hides dlerror's state");
  attach_often(ARGS(program("attach/awkward"), state));
}

Test(harmless, to_an_unread_dlerror) { check_dlerror("unread-dlerror"); }
Test(harmless, to_the_text_of_a_dlerror) { check_dlerror("read-dlerror"); }

static void await_release(void) {
  assert_ok(RUN("sh", "-c", "while grep -q 'TracerPid:.[1-9]' $0; do sleep 0.01; done",
                in_proc("status")));
}

static pid_t tracer(void) {
  g_autofree char *status = NULL;
  cr_assert(g_file_get_contents(in_proc("status"), &status, NULL, NULL));
  return (pid_t)strtol(strstr(status, "TracerPid:") + strlen("TracerPid:"), NULL, 10);
}

/* The kill comes a little later each time, counted from when the tracer is first seen. */
Test(harmless, when_attach_or_its_tracer_is_killed) {
  enum { ROUNDS = 6, STEP_US = 500, MOST_LOOKS = 5000, LOOK_US = 100 };
  for (int round = 0; round < ROUNDS; round++) {
    launch_service();
    Child *command =
        child_start(ARGS(HEAPLEDGER_PATH, "attach", pid, "-o", formatted("%d", round)));
    pid_t seen = 0;
    for (int looks = 0; looks < MOST_LOOKS && !(seen = tracer()); looks++) usleep(LOOK_US);
    usleep(round * STEP_US);
    kill(round % 3 && seen && seen == tracer() ? seen : child_pid(command), SIGKILL);
    child_finish(command);
    await_release();
    step("w");
    HEAPLEDGER("detach", pid);
    record_step(formatted("after%d", round), "w");
    finish();
    cr_assert_eq(allocations(formatted("after%d", round), "parse_requests"), 5000);
  }
}

/* ---- Refusals -------------------------------------------------------------------------------- */

static void assert_refused_by(Arguments command, const char *reason) {
  const char *before = read_file(in_proc("maps"), NULL);
  Outcome outcome = run_command(joined(command, ARGS("attach", pid, "-o", RECORDING)));
  assert_contains(assert_status(outcome, 2).err, reason);
  cr_assert_str_eq(read_file(in_proc("maps"), NULL), before);
  cr_assert_eq(count_files(RECORDING), 0);
}

static void assert_refused(const char *reason) { assert_refused_by(ARGS(HEAPLEDGER_PATH), reason); }

Test(refusal, of_a_static_program) {
  launch(ARGS(program("attach/static")));
  assert_refused("linked statically");
  finish();
}

Test(refusal, of_a_sanitizer) {
  launch(ARGS(program("attach/sanitized")));
  assert_refused("sanitizer");
  finish();
}

Test(refusal, of_a_deadly_filter) {
  launch(ARGS(program("attach/awkward"), "deadly-filter"));
  assert_refused("seccomp filter");
  finish();
}

Test(refusal, of_a_mild_filter_only_if_it_cannot_be_read) {
  launch(ARGS(program("attach/awkward"), "mild-filter"));
  Outcome outcome = HEAPLEDGER("attach", pid, "-o", RECORDING);
  if (outcome.status)
    assert_contains(outcome.err, "can read the filter");
  else
    detach();
  finish();
}

Test(refusal, of_a_process_that_has_a_tracer) {
  launch_service();
  cr_assert_eq(ptrace(PTRACE_SEIZE, child_pid(child), NULL, NULL), 0);
  assert_refused(formatted("process %d is tracing it", getpid()));
  finish();
}

Test(refusal, of_a_stopped_process) {
  launch_service();
  kill(child_pid(child), SIGSTOP);
  waitpid(child_pid(child), NULL, WUNTRACED);
  assert_refused("SIGCONT");
  kill(child_pid(child), SIGCONT);
  finish();
}

Test(refusal, without_permission) {
  launch(ARGS(program("attach/awkward"), "private"));
  Arguments weakened = geteuid() ? ARGS("env") : ARGS("setpriv", "--bounding-set=-all");
  Outcome outcome = run_command(joined(weakened, ARGS(HEAPLEDGER_PATH, "attach", pid)));
  assert_contains(assert_status(outcome, 2).err, "try again as root");
  finish();
}

Test(refusal, of_a_frozen_cgroup) {
  const char *const *roots = files_matching("/sys/fs/cgroup/unified");
  const char *root = *roots ?: "/sys/fs/cgroup";
  const char *group = formatted("%s/heapledger-test-%d", root, getpid());
  if (access(formatted("%s/cgroup.procs", root), W_OK) != 0 || mkdir(group, S_IRWXU) != 0)
    cr_skip_test("no cgroup can be made here");
  launch_service();
  RUN("sh", "-c",
      "cd $0 && echo $1 >cgroup.procs && echo 1 >cgroup.freeze && "
      "until grep -q 'frozen 1' cgroup.events; do :; done",
      group, pid);
  Outcome outcome = HEAPLEDGER("attach", pid, "-o", RECORDING);
  RUN("sh", "-c", "echo 0 >$0/cgroup.freeze", group);
  finish();
  rmdir(group);
  assert_contains(assert_status(outcome, 2).err, "frozen");
}

Test(refusal, of_what_is_so_already_and_of_bad_arguments) {
  launch_service();
  assert_contains(assert_status(HEAPLEDGER("detach", pid), 2).err, "not being recorded");
  assert_refused_by(ARGS("env", "HEAPLEDGER_SAMPLE=often", HEAPLEDGER_PATH), "often");
  assert_contains(assert_status(HEAPLEDGER("attach", pid, "--for", "soon"), 2).err, "--for");
  assert_contains(assert_status(HEAPLEDGER("attach"), 2).err, "needs the pid");
  Outcome partly = HEAPLEDGER("attach", "2147483647", pid, "-o", "first");
  assert_contains(assert_status(partly, 2).err, "no process 2147483647");
  assert_refused("being recorded already");
  detach();
  assert_contains(assert_status(HEAPLEDGER("detach", pid), 2).err, "not being recorded");
  assert_contains(assert_status(HEAPLEDGER("attach", pid, "-o", "first"), 2).err, "earlier");
  finish();
}
