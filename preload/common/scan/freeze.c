#include "common/scan/freeze.h"

#include "common/os/sys.h"
#include "common/scan/output.h"
#include "common/scan/threads.h"
#include "scan_cpu.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

enum {
  NAP_NS = 20 * 1000,
  STOP_PATIENCE_NS = 2 * NS_PER_SECOND, /* For a thread to leave an uninterruptible sleep. */
  BUSY_PATIENCE_NS = 30 * NS_PER_MS,    /* For all threads to be outside the hooks. */
  SLEEP_PATIENCE_NS = 100 * NS_PER_MS,  /* For threads that cannot be stopped to fall asleep. */
  DISCOVERY_ROUNDS = 64,
};

/* Sleeps a moment. Returns false instead once `deadline` has passed. */
static bool nap_until(uint64_t deadline) {
  if (scan_now() > deadline) return false;
  sys(clock_nanosleep, CLOCK_MONOTONIC, 0, &((struct timespec){.tv_nsec = NAP_NS}), NULL);
  return true;
}

/* These return a short count when they are interrupted halfway, which no restart can mend. */
static bool is_in_transfer(const Thread *thread) {
  switch (thread->syscall) {
  case SYS_write:
  case SYS_writev:
  case SYS_pwritev2:
  case SYS_sendto:
  case SYS_sendmsg: return true;
  case SYS_recvfrom: return thread->arguments[3] & MSG_WAITALL;
  case SYS_recvmsg: return thread->arguments[2] & MSG_WAITALL;
  default: return false;
  }
}

static void seize(Scanner *scan, Thread *thread) {
  long error = scan->request->may_trace ? sys(ptrace, PTRACE_SEIZE, thread->tid, 0, 0) : -EPERM;
  if (!error) {
    thread->hold = HOLD_SEIZED;
    return;
  }
  thread->hindrance = HINDRANCE_NO_PTRACE;
  thread_read_status(scan, thread);
  if (thread->hold == HOLD_GONE || !scan->request->must_trace) return;
  scan->outcome.status = SCAN_PTRACE_DENIED;
  scan->outcome.error = (int)-error;
}

static void request_stop(Scanner *scan, Thread *thread) {
  if (scan->request->may_trace) thread_read_syscall(scan, thread);
  if (is_in_transfer(thread)) {
    thread->hindrance = HINDRANCE_TRANSFER;
    return;
  }
  if (thread->hold == HOLD_NONE) seize(scan, thread);
  if (thread->hold != HOLD_SEIZED) return;
  sys(ptrace, PTRACE_INTERRUPT, thread->tid, 0, 0);
  thread->hold = HOLD_STOPPING;
  thread->hindrance = HINDRANCE_TIMEOUT;
}

static void collect_stop(Thread *thread) {
  int status = 0;
  long result = sys(wait4, thread->tid, &status, __WALL | WNOHANG, NULL);
  if (result == 0) return;
  if (result < 0 || !WIFSTOPPED(status)) {
    thread->hold = HOLD_GONE;
  } else if (status >> 16 == PTRACE_EVENT_STOP) {
    thread->hold = HOLD_STOPPED;
    thread->job_stopped = WSTOPSIG(status) != SIGTRAP;
    if (!thread->job_stopped) cpu_restart_interrupted_call(thread->tid);
  } else {
    /* A signal for the program. Held back, it would be lost if the scanner were killed. */
    sys(ptrace, PTRACE_INTERRUPT, thread->tid, 0, 0);
    sys(ptrace, PTRACE_CONT, thread->tid, 0, WSTOPSIG(status));
  }
}

static bool collect_stops(Scanner *scan) {
  bool all = true;
  for (Thread *thread = scan->threads; thread < threads_end(scan); thread++) {
    if (thread->hold == HOLD_STOPPING) collect_stop(thread);
    all &= thread->hold != HOLD_STOPPING;
  }
  return all;
}

static bool may_yet_stop(const Scanner *scan, const Thread *thread) {
  return thread_is_loose(scan, thread) && thread->hold != HOLD_STOPPING &&
         thread->hindrance != HINDRANCE_NO_PTRACE;
}

/* A thread can start another until it has stopped, so this goes on until none is new. */
static void stop_all(Scanner *scan, uint64_t deadline) {
  for (int round = 0; round < DISCOVERY_ROUNDS && !scan_failed(scan); round++) {
    bool requested = false;
    for (Thread *thread = scan->threads; thread < threads_end(scan); thread++) {
      if (!may_yet_stop(scan, thread) || scan_failed(scan)) continue;
      request_stop(scan, thread);
      requested = true;
    }
    while (!collect_stops(scan) && nap_until(deadline)) continue;
    if (!requested || threads_discover(scan) <= 0) return;
  }
}

static Thread *find_thread(Scanner *scan, uint32_t inner_tid) {
  for (Thread *thread = scan->threads; thread < threads_end(scan); thread++)
    if (thread->inner_tid == (int)inner_tid && thread->hold != HOLD_GONE) return thread;
  return NULL;
}

/* Returns whether any thread is inside a hook. With `release`, those that are stopped run on. */
static bool find_busy(Scanner *scan, bool release) {
  const ScanRequest *request = scan->request;
  bool found = false;
  for (uint32_t stream = request->head->streams; stream-- > STREAM_FIRST_EVENTS;) {
    const Buffer *buffer = request->buffer_of(request->context, stream);
    Thread *thread = buffer && buffer->busy ? find_thread(scan, buffer->tid) : NULL;
    if (!thread || thread_is_caller(scan, thread)) continue;
    if (release && (thread->job_stopped || thread->hindrance == HINDRANCE_NO_PTRACE)) continue;
    found = true;
    if (!release || thread->hold != HOLD_STOPPED) continue;
    sys(ptrace, PTRACE_CONT, thread->tid, 0, 0);
    thread->hold = HOLD_SEIZED;
  }
  return found;
}

static bool loose_threads_sleep(Scanner *scan) {
  bool all = true;
  for (Thread *thread = scan->threads; thread < threads_end(scan); thread++) {
    if (!thread_is_loose(scan, thread)) continue;
    scan->frozen = false;
    thread_read_status(scan, thread);
    thread_read_syscall(scan, thread);
    all &= thread->asleep;
  }
  return all && (scan->frozen || threads_discover(scan) <= 0);
}

void freeze(Scanner *scan) {
  int found = threads_discover(scan);
  if (found <= 0) {
    scan->outcome = (ScanOutcome){.status = SCAN_UNREADABLE, .error = found ? -found : ESRCH};
    return;
  }
  uint64_t stop_deadline = scan_now() + STOP_PATIENCE_NS;
  stop_all(scan, stop_deadline);
  if (scan_failed(scan)) return;

  /* Inside realloc, a block's contents may have moved to where no record puts them yet. */
  uint64_t deadline = scan_now() + BUSY_PATIENCE_NS;
  while (scan_now() < deadline && !scan_failed(scan) && find_busy(scan, true)) {
    nap_until(deadline);
    stop_all(scan, deadline + STOP_PATIENCE_NS);
  }

  scan->frozen = !(scan->doubts & DOUBT_OVERFLOW);
  deadline = scan_now() + SLEEP_PATIENCE_NS;
  while (!loose_threads_sleep(scan) && nap_until(deadline)) continue;
  if (find_busy(scan, false)) scan->doubts |= DOUBT_BUSY_THREAD;
}

void thaw(Scanner *scan) {
  collect_stops(scan);
  for (Thread *thread = scan->threads; thread < threads_end(scan); thread++)
    if (thread->hold == HOLD_STOPPED) sys(ptrace, PTRACE_DETACH, thread->tid, 0, 0);
}
