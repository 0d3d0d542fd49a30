#include "common/pause/hold.h"

#include "common/finish/call.h"
#include "common/os/arithmetic.h"
#include "common/os/sys.h"
#include "common/pause/landmarks.h"
#include "common/pause/loan.h"
#include "common/pause/rewind.h"
#include "common/pause/sleep_time.h"
#include "common/pause/threads.h"
#include "pause_cpu.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define TRACER_NAME "heapledger-hold"

/* An exec waits until the tracer has reaped the threads that it killed, and holds meanwhile a lock
 * that PTRACE_SEIZE waits for. So they are reaped in a handler, which interrupts that wait. It also
 * swallows the reports of stops, which are therefore read from the thread itself. */
static void reap(int signal) {
  (void)signal;
  while (sys(wait4, -1, NULL, __WALL | WNOHANG, NULL) > 0) continue;
}

void hold_prepare_tracer(void) {
  sys(prctl, PR_SET_NAME, TRACER_NAME);
  cpu_set_handler(SIGCHLD, reap, SA_NOCLDSTOP | SA_RESTART);
}

/* Without the option, a thread that we leave at a stop for a system call would get a SIGTRAP. */
static long seize_while_reaping(int tid) {
  static const uint64_t child = UINT64_C(1) << (SIGCHLD - 1);
  sys(rt_sigprocmask, SIG_UNBLOCK, &child, NULL, sizeof child);
  long error = sys(ptrace, PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD);
  sys(rt_sigprocmask, SIG_BLOCK, &child, NULL, sizeof child);
  return error;
}

static bool is_another_pause(int tracer) {
  char path[PROC_PATH_BYTES];
  Text text = TEXT_IN(path);
  text_add(&text, "/proc/");
  text_add_number(&text, (uint64_t)tracer, 10);
  char name[THREAD_NAME_BYTES + 1];
  int fd = proc_open(path, "/comm");
  sys_read_text(fd, name, sizeof name);
  sys(close, fd);
  return strcmp(name, TRACER_NAME "\n") == 0 && tracer != sys(getpid);
}

/* The other tracer may have let go by the time that we look for it, so a refusal is tried again. */
static long seize_or_find_rival(Pause *pause, Thread *thread) {
  enum { TRIES = 3 };
  long error = -EPERM;
  for (int tries = pause->denied ? 1 : TRIES; pause->request.may_trace && tries > 0; tries--) {
    error = seize_while_reaping(thread->tid);
    if (!error) break;
    thread_read_status(pause, thread);
    if (thread->hold == HOLD_GONE) break;
    if (thread->tracer && is_another_pause(thread->tracer)) return -EBUSY;
  }
  return error;
}

static bool takes_control(Pause *pause, const Thread *thread) {
  if (thread->call.number != SYS_recvmsg) return false;
  char directory[PROC_PATH_BYTES];
  task_directory(pause, thread->tid, directory);
  struct msghdr message = {.msg_control = &message}; /* Unless it can be read. */
  int memory = proc_open(directory, "mem");
  sys(pread64, memory, &message, sizeof message, thread->call.argument[1]);
  sys(close, memory);
  return message.msg_control != NULL;
}

/* A filter can be read only once its thread has stopped, which is too late to leave that alone. */
static bool is_sure_of_finisher(Pause *pause, const Thread *thread) {
  if (thread_has_shadow_stack(pause, thread))
    return pause->request.finisher && CPU_FINISHES_WITH_SHADOW_STACK;
  return pause->request.finisher || (loan_is_offered(pause) && !thread->seccomp_mode);
}

static bool is_left_alone(Pause *pause, Thread *thread) {
  thread_read_call(pause, thread);
  bool delicate = call_is_delicate(&thread->call, is_sure_of_finisher(pause, thread),
                                   takes_control(pause, thread));
  if (delicate) thread->hindrance = HINDRANCE_TRANSFER;
  return delicate;
}

void hold_seize(Pause *pause, Thread *thread) {
  if (pause->request.may_trace && !pause->denied && is_left_alone(pause, thread)) return;
  long error = seize_or_find_rival(pause, thread);
  if (error == -EBUSY) pause->status = PAUSE_TAKEN;
  if (!error) thread->hold = HOLD_SEIZED;
  if (thread->hold != HOLD_NONE || error == -EBUSY) return;
  thread->hindrance = thread->tracer ? HINDRANCE_DEBUGGER : HINDRANCE_NO_PTRACE;
  pause->denied = true;
  if (!pause->request.must_trace) return;
  pause->status = PAUSE_DENIED;
  pause->error = (int)-error;
}

void hold_time_sleep(Pause *pause, Thread *thread) {
  thread->asleep_since = 0;
  if (!thread->asleep) return;
  if (!call_has_timeout(&thread->call) && !call_transfer_kind(&thread->call)) return;
  if (pause->request.finisher || loan_is_offered(pause))
    thread->asleep_since = thread_last_ran(pause, thread);
}

void hold_request_stop(Pause *pause, Thread *thread) {
  if (is_left_alone(pause, thread)) return;
  sys(ptrace, PTRACE_INTERRUPT, thread->tid, 0, 0);
  thread->hold = HOLD_STOPPING;
  thread->hindrance = HINDRANCE_TIMEOUT;
}

/* Whether it stayed in one sleep from before it was timed until the stop, which is its next. */
static bool slept_until_stopped(Pause *pause, Thread *thread, const Stop *stop) {
  if (!thread->asleep || memcmp(&thread->call, &stop->cut.call, sizeof thread->call)) return false;
  uint64_t sleeps = thread->sleeps;
  thread_read_status(pause, thread);
  return thread->sleeps == sleeps + 1;
}

static uint64_t waited_ns(const Thread *thread) {
  return excess(pause_now(), thread->asleep_since);
}

/* Most servers sleep in epoll_wait, and this spares them a loan. The C library's function has no
 * more use for its arguments after the call, but code with a call of its own inline may have. */
static bool may_shorten_timeout(Pause *pause, const Thread *thread, const Stop *stop) {
  const WaitKind *kind = call_wait_kind(&stop->cut.call);
  return kind && kind->in_ms && !stop->is_in_doubt &&
         landmarks_is_in_libc(pause, thread, stop->instruction);
}

static void finish(Pause *pause, Thread *thread, const Stop *stop) {
  uint64_t finisher = pause->request.finisher;
  if (finisher && cpu_has_finisher(thread->tid, finisher)) {
    thread->waited_address = cpu_enter_finisher(thread->tid, finisher, stop);
  } else if (loan_is_offered(pause)) {
    thread->call = stop->cut.call;
    thread->shortens_timeout = may_shorten_timeout(pause, thread, stop);
    if (!thread->shortens_timeout) thread->waited_address = loan_finisher(pause, thread, stop);
  }
}

static void mend_call(Pause *pause, Thread *thread, Stop *stop) {
  thread->was_waiting = true;
  thread->was_moved = thread->was_finishing = cpu_tell_attempt(thread->tid, stop);
  if (thread->was_finishing) return;
  thread->was_waiting = call_is_wait(&stop->cut);
  thread->time_left = call_time_left(&stop->cut);
  thread->stopped_at = pause_now();
  if (call_fate(&stop->cut, true) == CALL_WHOLE) return;
  bool was_asleep = slept_until_stopped(pause, thread, stop);
  if (!was_asleep || !thread->asleep_since) thread->asleep_since = pause_now();
  stop->cut.waited_ns = waited_ns(thread);
  thread->was_moved = true;
  if (stop->cut.result == -EINTR && !stop->is_in_doubt) cpu_restart_call(thread->tid, stop);
  CallFate fate = call_fate(&stop->cut, was_asleep);
  if (fate == CALL_FINISH || (fate == CALL_RESTART && stop->is_in_doubt))
    finish(pause, thread, stop);
}

static void note_stop(Pause *pause, Thread *thread, int signal) {
  thread->hold = HOLD_STOPPED;
  thread->job_stopped = signal != SIGTRAP;
  Stop stop;
  if (!cpu_read_stop(thread->tid, &stop)) return;
  thread->stack_pointer = stop.stack_pointer;
  thread->instruction = stop.instruction;
  thread->was_waiting = thread->was_finishing = false;
  /* What job control has interrupted stays so. */
  if (thread->job_stopped || stop.cut.call.number == NO_CALL ||
      !cpu_confirm_call(thread->tid, &stop, &thread->call))
    return;
  stop.is_in_doubt &= thread->has_handlers;
  mend_call(pause, thread, &stop);
}

void hold_collect_stop(Pause *pause, Thread *thread) {
  siginfo_t stop = {0};
  int status = 0;
  if (sys(ptrace, PTRACE_GETSIGINFO, thread->tid, 0, &stop) != 0) {
    long ended = sys(wait4, thread->tid, &status, __WALL | WNOHANG, NULL);
    if (ended < 0 || (ended > 0 && !WIFSTOPPED(status))) thread->hold = HOLD_GONE;
  } else if (stop.si_code == (PTRACE_EVENT_STOP << 8 | stop.si_signo)) {
    note_stop(pause, thread, stop.si_signo);
  } else {
    /* A signal for the program. Held back, it would be lost if the tracer were killed. */
    sys(ptrace, PTRACE_INTERRUPT, thread->tid, 0, 0);
    sys(ptrace, PTRACE_CONT, thread->tid, 0, stop.si_signo);
  }
}

bool hold_is_stopped(const Thread *thread) {
  siginfo_t stop;
  return sys(ptrace, PTRACE_GETSIGINFO, thread->tid, 0, &stop) == 0;
}

/* The fraction goes first, so that a tracer that dies in between makes the call late, not early. */
static void deduct_pause(const Thread *thread) {
  TimeLeft at = thread->time_left;
  uint64_t seconds = 0;
  uint64_t fraction = 0;
  if (sys(ptrace, PTRACE_PEEKDATA, thread->tid, at.address, &seconds) ||
      sys(ptrace, PTRACE_PEEKDATA, thread->tid, at.address + sizeof seconds, &fraction) ||
      seconds > UINT32_MAX || !(seconds | fraction))
    return;
  uint64_t left = seconds * NS_PER_SECOND + fraction * at.ns_per_unit;
  uint64_t paused = pause_now() - thread->stopped_at;
  left = left > paused ? left - paused + at.ns_per_unit - 1 : 0;
  sys(ptrace, PTRACE_POKEDATA, thread->tid, at.address + sizeof seconds,
      left % NS_PER_SECOND / at.ns_per_unit);
  sys(ptrace, PTRACE_POKEDATA, thread->tid, at.address, left / NS_PER_SECOND);
}

static void shorten_timeout(const Thread *thread) {
  int index = call_wait_kind(&thread->call)->timeout;
  uint64_t whole = (uint32_t)thread->call.argument[index];
  uint64_t waited = waited_ns(thread) / NS_PER_MS;
  cpu_set_argument(thread->tid, index, excess(whole, waited));
}

void hold_release(Pause *pause, Thread *thread, int how) {
  if (thread->shortens_timeout) shorten_timeout(thread);
  thread->shortens_timeout = false;
  if (thread->time_left.address) deduct_pause(thread);
  thread->time_left.address = 0;
  if (thread->waited_address)
    sys(ptrace, PTRACE_POKEDATA, thread->tid, thread->waited_address, waited_ns(thread));
  thread->waited_address = 0;
  if (thread->was_moved) rewind_call(pause, thread);
  thread->asleep = thread->was_moved = false;
  sys(ptrace, how, thread->tid, 0, 0);
  thread->hold = how == PTRACE_CONT ? HOLD_SEIZED : HOLD_NONE;
}
