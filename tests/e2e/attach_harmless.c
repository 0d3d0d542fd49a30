/* `attach` and `detach` do no harm, whatever the program is doing. */
#include "harness/attachment.h"

#include <gnu/libc-version.h>
#include <signal.h>
#include <unistd.h>

/* On a slow machine, ten seconds may hold too few looks to find a busy program at a safe place. */
static void run_until_not_put_off(Arguments command) {
  enum { MOST_TRIES = 6 };
  Outcome outcome = run_command(command);
  for (int tries = 1; tries < MOST_TRIES && strstr(outcome.err, "Try again later"); tries++)
    outcome = run_command(command);
  assert_ok(outcome);
}

static void attach_often(Arguments command) {
  enum { ROUNDS = 3 };
  launch(command);
  for (int round = 0; round < ROUNDS; round++) {
    const char *recording = formatted("round%d", round);
    run_until_not_put_off(ARGS(HEAPLEDGER_PATH, "attach", subject_pid, "-o", recording));
    run_until_not_put_off(ARGS(HEAPLEDGER_PATH, "detach", subject_pid));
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
        child_start(ARGS(HEAPLEDGER_PATH, "attach", subject_pid, "-o", formatted("%d", round)));
    pid_t seen = 0;
    for (int looks = 0; looks < MOST_LOOKS && !(seen = tracer()); looks++) usleep(LOOK_US);
    usleep(round * STEP_US);
    kill(round % 3 && seen && seen == tracer() ? seen : child_pid(command), SIGKILL);
    child_finish(command);
    await_release();
    step("w");
    HEAPLEDGER("detach", subject_pid);
    record_step(formatted("after%d", round), "w");
    finish();
    cr_assert_eq(allocations(formatted("after%d", round), "parse_requests"), 5000);
  }
}
