/* When `attach` refuses, it says why and leaves the process as it was. */
#include "harness/attachment.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_refused_by(Arguments command, const char *reason) {
  const char *before = read_file(in_proc("maps"), NULL);
  Outcome outcome = run_command(joined(command, ARGS("attach", subject_pid, "-o", RECORDING)));
  assert_contains(assert_status(outcome, 2).err, reason);
  cr_assert_str_eq(read_file(in_proc("maps"), NULL), before);
  cr_assert_eq(count_files(RECORDING), 0);
}

static void assert_refused(const char *reason) { assert_refused_by(ARGS(HEAPLEDGER_PATH), reason); }

Test(refusal, of_a_static_program) {
  launch(ARGS(program("untraced/static")));
  assert_refused("linked statically");
  finish();
}

Test(refusal, of_a_sanitizer) {
  launch(ARGS(program("attach/sanitized")));
  assert_refused("sanitizer");
  finish();
}

Test(refusal, of_a_pause_that_nothing_could_end) {
  launch(ARGS(program("scans/sleepers")));
  assert_refused_by(ARGS("env", "HEAPLEDGER_PAUSED=1", HEAPLEDGER_PATH), "no way to end the pause");
  finish();
}

Test(refusal, of_a_deadly_filter) {
  launch(ARGS(program("attach/awkward"), "deadly-filter"));
  assert_refused("seccomp filter");
  finish();
}

Test(refusal, of_a_mild_filter_only_if_it_cannot_be_read) {
  launch(ARGS(program("attach/awkward"), "mild-filter"));
  Outcome outcome = HEAPLEDGER("attach", subject_pid, "-o", RECORDING);
  if (outcome.status)
    assert_contains(outcome.err, "can read the filter");
  else
    detach();
  finish();
}

Test(refusal, of_a_process_that_has_a_tracer) {
  launch_service();
  cr_assert_eq(ptrace(PTRACE_SEIZE, child_pid(subject), NULL, NULL), 0);
  assert_refused(formatted("process %d is tracing it", getpid()));
  finish();
}

Test(refusal, of_a_stopped_process) {
  launch_service();
  kill(child_pid(subject), SIGSTOP);
  waitpid(child_pid(subject), NULL, WUNTRACED);
  assert_refused("SIGCONT");
  kill(child_pid(subject), SIGCONT);
  finish();
}

Test(refusal, without_permission) {
  launch(ARGS(program("attach/awkward"), "private"));
  Arguments weakened = geteuid() ? ARGS("env") : ARGS("setpriv", "--bounding-set=-all");
  Outcome outcome = run_command(joined(weakened, ARGS(HEAPLEDGER_PATH, "attach", subject_pid)));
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
      group, subject_pid);
  Outcome outcome = HEAPLEDGER("attach", subject_pid, "-o", RECORDING);
  RUN("sh", "-c", "echo 0 >$0/cgroup.freeze", group);
  finish();
  rmdir(group);
  assert_contains(assert_status(outcome, 2).err, "frozen");
}

Test(refusal, of_what_is_so_already_and_of_bad_arguments) {
  launch_service();
  assert_contains(assert_status(HEAPLEDGER("detach", subject_pid), 2).err, "not being recorded");
  assert_refused_by(ARGS("env", "HEAPLEDGER_SAMPLE=often", HEAPLEDGER_PATH), "often");
  assert_contains(assert_status(HEAPLEDGER("attach", subject_pid, "--for", "soon"), 2).err,
                  "--for");
  assert_contains(assert_status(HEAPLEDGER("attach"), 2).err, "needs the pid");
  Outcome partly = HEAPLEDGER("attach", "2147483647", subject_pid, "-o", "first");
  assert_contains(assert_status(partly, 2).err, "no process 2147483647");
  assert_refused("being recorded already");
  detach();
  assert_contains(assert_status(HEAPLEDGER("detach", subject_pid), 2).err, "not being recorded");
  assert_contains(assert_status(HEAPLEDGER("attach", subject_pid, "-o", "first"), 2).err,
                  "earlier");
  finish();
}
