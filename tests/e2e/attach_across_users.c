/* `attach`, `detach` and `record` with other users and containers. */
#include "common/format/container.h"
#include "harness/attachment.h"

#include <sys/stat.h>
#include <unistd.h>

#define AS_NOBODY "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"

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
  assert_ok(RUN(private_command(), "attach", subject_pid, "-o", RECORDING));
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
  assert_ok(HEAPLEDGER("attach", subject_pid, "-o", RECORDING, "--keep", "1MB"));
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
  assert_lacks(assert_ok(child_finish(subject)).err, "not recording");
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
  pid_t outer = child_pid(subject);
  subject_pid = g_strstrip(read_file(formatted("/proc/%d/task/%d/children", outer, outer), NULL));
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
  Child *first = subject;
  const char *first_pid = subject_pid;
  launch_container();
  assert_ok(HEAPLEDGER("attach", first_pid, subject_pid, "-o", RECORDING));
  step("w");
  assert_ok(HEAPLEDGER("detach", first_pid, subject_pid));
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
  assert_contains(assert_status(HEAPLEDGER("attach", subject_pid, "-o", RECORDING), 2).err,
                  "someone else");
  finish();
}

Test(detach, reaches_a_child_that_changed_user_in_a_subdirectory) {
  const char *service = public_service();
  launch(ARGS("setpriv", "--bounding-set=-dac_override", "sh", "-c",
              "echo ready $$; read line; \"$@\"; exit $?", "sh", AS_NOBODY, service));
  attach(RECORDING);
  child_send(subject, "\n");
  long worker = child_await(subject, "ready");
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
  assert_ok(HEAPLEDGER("detach", formatted("%d", child_pid(subject))));
  assert_ok(child_finish(subject));
  assert_ok(RUN(AS_NOBODY, "sh", "-c", "cksum $0/modules/* && rm -r $0", "home/" RECORDING));
}
