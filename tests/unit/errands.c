/* A process that has no recorder cannot tell that it was paused, or that its threads ran errands.
 */
#include "common/pause/errand.h"
#include "common/pause/pause.h"
#include "harness/harness.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void Work(Pause *pause, Thread *thread);

static void do_nothing(Pause *pause, Thread *thread) { (void)pause, (void)thread; }

static void ask_for_tid(Pause *pause, Thread *thread) {
  if (errand_system_call(pause, thread, &(Call){.number = SYS_gettid}) != thread->tid) _exit(1);
}

static void ask_for_ever(Pause *pause, Thread *thread) {
  (void)thread;
  for (uint32_t i = 0;; i++) ask_for_tid(pause, &pause->threads[i % pause->thread_count]);
}

static void clone_and_reap(Pause *pause, Thread *thread) {
  long twin = errand_clone(pause, thread, 0);
  Call reap = {SYS_wait4, {(uint64_t)twin, 0, __WALL}};
  if (twin <= 0 || errand_system_call(pause, thread, &reap) != twin) _exit(1);
}

static pid_t start_tracer(const Child *child, Work *work) {
  static Pause pause;
  pid_t tracer = fork();
  if (tracer) return tracer;
  pause_process(&pause, &(PauseRequest){child_pid(child), .may_trace = true, .may_move = true});
  for (Thread *thread = pause.threads; thread < threads_end(&pause); thread++)
    if (thread->hold == HOLD_STOPPED) work(&pause, thread);
  pause_release(&pause);
  _exit(0);
}

static void pause_once(const Child *child, Work *work) {
  int status = -1;
  waitpid(start_tracer(child, work), &status, 0);
  cr_assert_eq(status, 0);
}

static Child *start_untraced(Arguments command) {
  require_snapshots();
  Child *child = child_start(command);
  child_await(child, "ready");
  return child;
}

static void pause_often(const char *name, Work *work) {
  Child *child = start_untraced(ARGS(program(name)));
  for (int round = 0; round < 20; round++) {
    pause_once(child, work);
    g_usleep(2000);
  }
  assert_ok(child_finish(child));
}

Test(untraced, has_no_transfer_cut_short) { pause_often("scans/transfers", do_nothing); }

Test(untraced, sleepers_end_as_they_would) { pause_often("scans/sleepers", do_nothing); }

Test(untraced, keeps_its_timeouts) {
  require_snapshots();
  Child *child = child_start(ARGS(program("scans/timeouts")));
  const char *status = formatted("/proc/%d/status", child_pid(child));
  for (g_usleep(50000); !strstr(read_file(status, NULL), "zombie"); g_usleep(20000))
    pause_once(child, do_nothing);
  assert_contains(assert_ok(child_finish(child)).out, "epoll_wait");
}

Test(errands, change_no_transfer) { pause_often("scans/transfers", ask_for_tid); }

Test(errands, wake_no_sleeper) { pause_often("scans/sleepers", ask_for_tid); }

Test(errands, change_no_register) { pause_often("attach/registers", ask_for_tid); }

Test(errands, make_clones_that_never_run_the_program) {
  pause_often("attach/registers", clone_and_reap);
}

Test(errands, leave_the_program_whole_when_the_tracer_is_killed) {
  Child *child = start_untraced(ARGS(program("attach/registers")));
  for (gulong round = 0; round < 40; round++) {
    pid_t tracer = start_tracer(child, ask_for_ever);
    g_usleep(3000 + round * 100);
    kill(tracer, SIGKILL);
    waitpid(tracer, NULL, 0);
  }
  assert_ok(child_finish(child));
}

/* ---- Signals ------------------------------------------------------------------------------- */

static Child *sleeper;

static void await_sleep(void) {
  const char *status = formatted("/proc/%d/status", child_pid(sleeper));
  while (!strstr(read_file(status, NULL), "sleeping")) g_usleep(1000);
}

static void start_sleeper(const char *call, const char *handler) {
  sleeper = start_untraced(ARGS(program("attach/interrupted"), call, handler));
  await_sleep();
}

static void borrow_and_signal(Pause *pause, Thread *thread) {
  ask_for_tid(pause, thread);
  kill(thread->tid, SIGUSR1);
}

static void signal_during_errand(const char *call, const char *handler) {
  start_sleeper(call, handler);
  pause_once(sleeper, ask_for_tid);
  await_sleep();
  pause_once(sleeper, borrow_and_signal);
  assert_ok(child_finish(sleeper));
}

Test(errands, leave_a_signal_to_end_the_call_as_it_would) {
  static const char *const calls[] = {"read", "write", "timed-futex", "timed-wait", "endless-wait"};
  for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
    signal_during_errand(calls[i], "plain");
    signal_during_errand(calls[i], "restarting");
  }
}

/* The next stop comes between the handler's return and the program's next instruction. */
static void stop_as_handler_returns(Pause *pause, Thread *thread) {
  enum { STACK_BYTES = 256 * 1024 };
  uint64_t handlers = thread->stack_pointer;
  child_send(sleeper, "\n");
  Stop stop;
  do {
    if (errand_step(pause, thread) != ERRAND_AT_CALL || !cpu_read_stop(thread->tid, &stop))
      _exit(1);
  } while (stop.stack_pointer - handlers < STACK_BYTES ||
           handlers - stop.stack_pointer < STACK_BYTES);
  ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
  pause_let_run(pause, thread);
  pause_again(pause);
}

/* After an earlier pause, most of these calls are the finisher's. */
Test(untraced, keeps_what_a_handler_on_another_stack_did_to_a_call) {
  static const char *const calls[] = {"endless-wait", "timed-wait", "write"};
  for (size_t round = 0; round < 2 * G_N_ELEMENTS(calls); round++) {
    start_sleeper(calls[round / 2], "lingering");
    if (round % 2) pause_once(sleeper, do_nothing);
    await_sleep();
    kill(child_pid(sleeper), SIGUSR1);
    child_await(sleeper, "handling");
    await_sleep();
    pause_once(sleeper, stop_as_handler_returns);
    assert_ok(child_finish(sleeper));
  }
}
