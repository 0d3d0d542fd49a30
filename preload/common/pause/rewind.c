#include "common/pause/rewind.h"

#include "common/os/sys.h"
#include "common/pause/loan.h"

#include <string.h>
#include <sys/ptrace.h>

static bool is_at(const Thread *thread, const Stop *place) {
  Stop now;
  return cpu_read_stop(thread->tid, &now) && now.instruction == place->instruction &&
         now.stack_pointer == place->stack_pointer;
}

/* A signal has come first. Returns whether it had no handler. */
static bool pass_signal(Pause *pause, Thread *thread, const Stop *call) {
  cpu_end_call(thread->tid, call, -EINTR);
  if (!errand_halt(pause, thread) || !is_at(thread, call)) return false;
  cpu_restart_call(thread->tid, call);
  return !thread->job_stopped;
}

static bool enter(Pause *pause, Thread *thread, const Stop *call) {
  for (;;) {
    ErrandStep step = errand_step(pause, thread);
    if (step != ERRAND_AT_SIGNAL) return step == ERRAND_AT_CALL;
    if (!pass_signal(pause, thread, call)) return false;
  }
}

static void interrupt(Pause *pause, Thread *thread) {
  Stop end;
  sys(ptrace, PTRACE_INTERRUPT, thread->tid, 0, 0);
  if (errand_step(pause, thread) == ERRAND_AT_CALL && cpu_read_stop(thread->tid, &end) &&
      end.cut.result == -EINTR)
    cpu_end_call(thread->tid, &end, -RESTART_WITHOUT_HANDLER);
}

void rewind_call(Pause *pause, Thread *thread) {
  Stop stop;
  if (!CPU_RESTARTS_BEFORE_STOP || !cpu_read_stop(thread->tid, &stop)) return;
  const Call *call = &stop.cut.call;
  if (call->number == NO_CALL || stop.is_in_doubt) return;
  if (thread->asleep && memcmp(&thread->call, call, sizeof *call) == 0)
    cpu_resume_sleep(thread->tid, call);
  if (thread->job_stopped) return;
  if (stop.cut.result == -RESTART_FIRST) {
    bool slept = memcmp(&thread->last_sleep, call, sizeof *call) == 0;
    if (slept && call_heeds_restart_flag(call) && loan_is_offered(pause))
      errand_interrupt_call(pause, thread, &stop);
  } else if (!call_is_delicate(call, false, false)) { /* Or it might do a part. */
    if (enter(pause, thread, &stop)) interrupt(pause, thread);
    errand_halt(pause, thread);
  }
}
