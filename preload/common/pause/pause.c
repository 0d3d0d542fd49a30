#include "common/pause/pause.h"

#include "common/os/clock.h"
#include "common/os/sys.h"
#include "common/pause/hold.h"
#include "common/pause/threads.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>

enum {
  STOP_PATIENCE_NS = 2 * NS_PER_SECOND, /* For a thread to leave an uninterruptible sleep. */
  SLEEP_PATIENCE_NS = 100 * NS_PER_MS,  /* For threads that cannot be stopped to fall asleep. */
  SIGNAL_PATIENCE_NS = 20 * NS_PER_MS,  /* For the main thread to take a pending signal. */
  DISCOVERY_ROUNDS = 64,
};

bool pause_nap_until(uint64_t deadline) {
  if (pause_now() > deadline) return false;
  pause_nap();
  return true;
}

/* A main thread that has ended is reported to no tracer while other threads live. */
static void notice_end_of_main(Pause *pause) {
  if (pause->threads[0].hold != HOLD_STOPPING) return;
  Thread main = pause->threads[0];
  thread_read_status(pause, &main);
  pause->threads[0].hold = main.hold;
}

static bool collect_stops(Pause *pause) {
  bool all = true;
  for (Thread *thread = pause->threads; thread < threads_end(pause); thread++) {
    if (thread->hold == HOLD_STOPPING) hold_collect_stop(pause, thread);
    all &= thread->hold != HOLD_STOPPING;
  }
  if (!all) notice_end_of_main(pause);
  return all;
}

static bool is_yet_to_seize(const Pause *pause, const Thread *thread) {
  return thread->hold == HOLD_NONE && !thread->hindrance && !thread_is_caller(pause, thread);
}

/* Applies a step to each thread that is seized and runs. Returns whether there was any. */
static bool for_each_seized(Pause *pause, void (*step)(Pause *, Thread *)) {
  bool any = false;
  for (Thread *thread = pause->threads; thread < threads_end(pause); thread++) {
    if (thread->hold != HOLD_SEIZED) continue;
    step(pause, thread);
    any = true;
  }
  return any;
}

/* All are seized before any is stopped. A traced process gets even the signals that it ignores, and
 * one that a stopped thread cannot take would interrupt the call of a thread that we cannot mend.
 */
static bool stop_known_threads(Pause *pause, uint64_t deadline) {
  for (Thread *thread = pause->threads; thread < threads_end(pause); thread++) {
    if (is_yet_to_seize(pause, thread)) hold_seize(pause, thread);
    if (pause->status != PAUSE_DONE) return false;
  }
  if (!for_each_seized(pause, hold_time_sleep)) return false;
  for_each_seized(pause, hold_request_stop);
  while (!collect_stops(pause) && pause_nap_until(deadline)) continue;
  return true;
}

/* A thread can start another until it has stopped, so this goes on until none is new. */
PauseStatus pause_again(Pause *pause) {
  uint64_t before = sys_block_signals();
  uint64_t deadline = pause_now() + STOP_PATIENCE_NS;
  for (int round = 0; round < DISCOVERY_ROUNDS; round++) {
    bool any = stop_known_threads(pause, deadline);
    if (pause->status != PAUSE_DONE || (!any && pause->denied) || threads_discover(pause) <= 0)
      break;
  }
  sys_set_blocked_signals(before);
  return pause->status;
}

PauseStatus pause_process(Pause *pause, const PauseRequest *request) {
  memset(pause, 0, offsetof(Pause, text));
  pause->request = *request;
  int found = threads_discover(pause);
  if (found <= 0) {
    pause->error = found ? -found : ESRCH;
    return pause->status = PAUSE_UNREADABLE;
  }
  if (request->may_trace) hold_prepare_tracer();
  return pause_again(pause);
}

void pause_let_run(Pause *pause, Thread *thread) { hold_release(pause, thread, PTRACE_CONT); }

static bool loose_threads_sleep(Pause *pause, bool *any) {
  bool all = true;
  for (Thread *thread = pause->threads; thread < threads_end(pause); thread++) {
    if (!thread_is_loose(pause, thread)) continue;
    *any = true;
    thread_read_status(pause, thread);
    thread_read_call(pause, thread);
    all &= thread->asleep;
  }
  return all && (!*any || threads_discover(pause) <= 0);
}

bool pause_settle(Pause *pause) {
  bool any = false;
  uint64_t deadline = pause_now() + SLEEP_PATIENCE_NS;
  while (!loose_threads_sleep(pause, &any) && pause_nap_until(deadline)) continue;
  return !any && !pause->overflowed;
}

/* The kernel marks all threads for death in one step. So it has not yet, if any is unmarked now. */
bool pause_is_intact(Pause *pause) {
  bool any_lives = false;
  for (Thread *thread = pause->threads; thread < threads_end(pause); thread++) {
    if (thread->hold == HOLD_GONE) continue;
    if (thread->hold == HOLD_STOPPED) {
      if (!hold_is_stopped(thread)) return false;
      any_lives = true;
      continue;
    }
    ThreadStat stat = thread_read_stat(pause, thread);
    if (stat.killed) return false;
    any_lives |= stat.exists;
  }
  return any_lives;
}

/* The kernel offers a signal for the process to its main thread first, and programs rely on that to
 * interrupt a call there. One that came during the pause goes to whichever thread runs first. */
static void let_main_take_signals(Pause *pause) {
  Thread *main = pause->threads;
  if (pause->thread_count == 1 || main->job_stopped) return;
  uint64_t deadline = pause_now() + SIGNAL_PATIENCE_NS;
  do thread_read_status(pause, main);
  while (main->has_shared_signal && pause_nap_until(deadline));
}

void pause_release(Pause *pause) {
  if (!pause->request.may_trace) return;
  uint64_t before = sys_block_signals();
  collect_stops(pause);
  for (Thread *thread = pause->threads; thread < threads_end(pause); thread++) {
    if (thread->hold != HOLD_STOPPED) continue;
    hold_release(pause, thread, PTRACE_DETACH);
    if (thread == pause->threads) let_main_take_signals(pause);
  }
  sys_set_blocked_signals(before);
}
