#include "common/pause/errand.h"

#include "common/os/sys.h"
#include "common/pause/filters.h"
#include "common/pause/landmarks.h"
#include "common/pause/threads.h"

#include <sys/ptrace.h>

enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80, EAGER_LOOKS = 64, LOOKS_PER_CHECK = 64 };
enum { START_PATIENCE_NS = 2 * NS_PER_SECOND };

/* wait4 would not tell of the end of a main thread. */
static bool is_gone(Pause *pause, const Thread *thread) {
  Thread now = *thread;
  thread_read_status(pause, &now);
  return now.hold == HOLD_GONE || now.tracer != sys(getpid);
}

static long await_stop(Pause *pause, const Thread *thread, siginfo_t *stop, uint64_t deadline) {
  for (unsigned looks = 1; sys(ptrace, PTRACE_GETSIGINFO, thread->tid, 0, stop) != 0; looks++) {
    if (looks > EAGER_LOOKS) pause_nap();
    if (looks % LOOKS_PER_CHECK) continue;
    if (is_gone(pause, thread)) return -ESRCH;
    if (pause_now() > deadline) return -ETIMEDOUT;
  }
  return 0;
}

static bool is_event(const siginfo_t *stop) {
  return stop->si_code == (PTRACE_EVENT_STOP << 8 | stop->si_signo);
}

/* SIGSTOP cannot be blocked. It is passed on, and takes full effect when the thread is let go. */
static int signal_to_pass(const siginfo_t *stop) {
  return is_event(stop) || stop->si_code == SYSTEM_CALL_STOP ? 0 : stop->si_signo;
}

/* A thread in a frozen cgroup can be stopped, but never gets as far as the call. */
static long run_to_end_of_call(Pause *pause, Thread *thread) {
  enum { ENTRY_AND_EXIT = 2 };
  siginfo_t stop = {.si_code = SYSTEM_CALL_STOP};
  long error = 0;
  for (int seen = 0; !error && seen < ENTRY_AND_EXIT; seen += stop.si_code == SYSTEM_CALL_STOP) {
    sys(ptrace, PTRACE_SYSCALL, thread->tid, 0, signal_to_pass(&stop));
    error = await_stop(pause, thread, &stop, seen ? UINT64_MAX : pause_now() + START_PATIENCE_NS);
  }
  return error;
}

ErrandStep errand_step(Pause *pause, Thread *thread) {
  siginfo_t stop = {0};
  sys(ptrace, PTRACE_SYSCALL, thread->tid, 0, 0);
  if (await_stop(pause, thread, &stop, pause_now() + START_PATIENCE_NS) || is_event(&stop))
    return ERRAND_ELSEWHERE;
  return stop.si_code == SYSTEM_CALL_STOP ? ERRAND_AT_CALL : ERRAND_AT_SIGNAL;
}

void errand_block_signals(const Thread *thread, uint64_t signals) {
  sys(ptrace, PTRACE_SETSIGMASK, thread->tid, sizeof signals, &signals);
}

SavedThread *errand_prepare(Pause *pause, Thread *thread, uint64_t loan_bytes, long *error) {
  static SavedThread saved;
  *error = -ENOTSUP;
  if (!landmarks_find(pause, thread)) return NULL;
  thread->was_moved = true;
  saved.tid = thread->tid;
  saved.system_call = pause->landmarks.system_call;
  saved.sigreturn = pause->landmarks.sigreturn;
  saved.loan_bytes = loan_bytes;
  *error = sys(ptrace, PTRACE_GETSIGMASK, thread->tid, sizeof saved.blocked_signals,
               &saved.blocked_signals)
               ?: cpu_save(&saved);
  return *error ? NULL : &saved;
}

bool errand_keep_going(Pause *pause, Thread *thread) {
  siginfo_t stop = {0};
  if (sys(ptrace, PTRACE_GETSIGINFO, thread->tid, 0, &stop) == 0)
    sys(ptrace, PTRACE_CONT, thread->tid, 0, signal_to_pass(&stop));
  return !is_gone(pause, thread);
}

bool errand_halt(Pause *pause, Thread *thread) {
  siginfo_t stop = {0};
  for (bool stopped = sys(ptrace, PTRACE_GETSIGINFO, thread->tid, 0, &stop) == 0;
       !stopped || !is_event(&stop); stopped = true) {
    sys(ptrace, PTRACE_INTERRUPT, thread->tid, 0, 0);
    if (stopped) sys(ptrace, PTRACE_CONT, thread->tid, 0, signal_to_pass(&stop));
    if (await_stop(pause, thread, &stop, UINT64_MAX)) return false;
  }
  thread->job_stopped = stop.si_signo != SIGTRAP;
  return true;
}

/* The mask goes first: should the tracer die next, the way back restores the rest. */
bool errand_restore(const Thread *thread, const SavedThread *saved) {
  errand_block_signals(thread, saved->blocked_signals);
  return cpu_restore(saved);
}

/* At the end of a call, the kernel takes the result for that of the thread's own, and deals with it
 * on the way to the next stop. That stop is asked for first, or the program might get the result.
 */
static void pass_off_as(const Thread *thread, const SavedThread *saved, const Stop *own) {
  sys(ptrace, PTRACE_INTERRUPT, thread->tid, 0, 0);
  if (errand_restore(thread, saved)) cpu_end_call(thread->tid, own, own->cut.result);
}

static long run(Pause *pause, Thread *thread, const SavedThread *saved, const Call *call,
                const Stop *own) {
  if (!cpu_start_system_call(saved, call)) return -ESRCH;
  errand_block_signals(thread, UINT64_MAX);
  Stop end = {0};
  long error = run_to_end_of_call(pause, thread);
  if (!error) cpu_read_stop(thread->tid, &end);
  if (!error && own) pass_off_as(thread, saved, own);
  if (!errand_halt(pause, thread) || !errand_restore(thread, saved)) return -ESRCH;
  return error ?: end.cut.result;
}

static long make_call(Pause *pause, Thread *thread, Call call, bool clones, const Stop *own) {
  int needed[] = {(int)call.number, SYS_rt_sigreturn, SYS_exit_group};
  if (filters_judge(thread, needed, COUNT_OF(needed)) != FILTERS_ALLOW) return -EPERM;
  uint64_t before = sys_block_signals();
  long result;
  const SavedThread *saved = errand_prepare(pause, thread, 0, &result);
  if (saved && clones && !cpu_prepare_clone(saved, call.argument[0], &call))
    result = -ENOSPC;
  else if (saved)
    result = run(pause, thread, saved, &call, own);
  sys_set_blocked_signals(before);
  return result;
}

long errand_system_call(Pause *pause, Thread *thread, const Call *call) {
  return make_call(pause, thread, *call, false, NULL);
}

long errand_clone(Pause *pause, Thread *thread, uint64_t flags) {
  return make_call(pause, thread, (Call){SYS_clone, {flags}}, true, NULL);
}

/* The kernel keeps the first argument of the errand's call for the restart. */
void errand_interrupt_call(Pause *pause, Thread *thread, const Stop *stop) {
  make_call(pause, thread, (Call){SYS_getpid, {stop->cut.call.argument[0]}}, false, stop);
}
