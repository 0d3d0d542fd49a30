#include "common/finish/waits.h"

#include "common/finish/deadline.h"
#include "pause_cpu.h"

#include <linux/aio_abi.h>

/* struct io_uring_getevents_arg */
typedef struct {
  uint64_t signal_mask;
  uint32_t mask_bytes, least_wait_us;
  const struct timespec *timeout;
} UringWait;

typedef struct {
  Call call;
  const WaitKind *kind;
  uint64_t deadline;
  struct timespec left;
  UringWait uring;
} Wait;

static uint64_t find_deadline(Wait *wait, uint64_t waited_ns) {
  enum { MS_PER_SECOND = 1000 };
  if (!call_has_timeout(&wait->call)) return NO_DEADLINE;
  uint64_t argument = wait->call.argument[wait->kind->timeout];
  if (wait->kind->in_ms) {
    long ms = (int)argument;
    return deadline_after((struct timespec){ms / MS_PER_SECOND, ms % MS_PER_SECOND * NS_PER_MS},
                          waited_ns);
  }
  const struct timespec *timeout = (const void *)argument;
  if (wait->call.number == SYS_io_uring_enter) {
    wait->uring = *(const UringWait *)argument;
    timeout = wait->uring.timeout;
  }
  return timeout ? deadline_after(*timeout, waited_ns) : NO_DEADLINE;
}

/* The program's own timeout is never written to: it may be constant, or shared. */
static Attempt wait_once(Wait *wait) {
  if (wait->deadline == NO_DEADLINE) return cpu_attempt(&wait->call);
  uint64_t *timeout = &wait->call.argument[wait->kind->timeout];
  wait->left = time_until(wait->deadline);
  wait->uring.timeout = &wait->left;
  if (wait->kind->in_ms)
    *timeout = (uint64_t)ms_until(wait->deadline);
  else if (wait->call.number == SYS_io_uring_enter)
    *timeout = (uint64_t)&wait->uring;
  else
    *timeout = (uint64_t)&wait->left;
  return cpu_attempt(&wait->call);
}

static Attempt wait_through_pauses(Wait *wait) {
  Attempt attempt;
  do attempt = wait_once(wait);
  while (attempt.paused && attempt.result == -EINTR);
  return attempt;
}

/* Arguments 1 to 3 are the least and the most events, and where they go. */
static long gather_events(Wait *wait, long first) {
  uint64_t *argument = wait->call.argument;
  long done = 0;
  for (Attempt last = {first, true};; last = wait_through_pauses(wait)) {
    if (last.result < 0 || (last.result == 0 && done)) return done ?: last.result;
    done += last.result;
    if (!last.paused || last.result >= (long)argument[1]) return done;
    argument[1] -= (uint64_t)last.result;
    argument[2] -= (uint64_t)last.result;
    argument[3] += (uint64_t)last.result * sizeof(struct io_event);
  }
}

/* With any completion in the ring, a wait that was cut short returns 0. */
static long await_completions(Wait *wait, long submitted) {
  wait->call.argument[1] = 0;
  Attempt attempt;
  do attempt = wait_through_pauses(wait);
  while (attempt.paused && attempt.result == 0);
  return submitted ?: attempt.result;
}

long finish_wait(const CutCall *cut, const WaitKind *kind) {
  Wait wait = {.call = cut->call, .kind = kind};
  wait.deadline = find_deadline(&wait, cut->waited_ns);
  long done = cut->result > 0 ? cut->result : 0;
  switch (cut->call.number) {
  case SYS_io_getevents:
  case SYS_io_pgetevents: return gather_events(&wait, done);
  case SYS_io_uring_enter: return await_completions(&wait, done);
  default: return wait_through_pauses(&wait).result;
  }
}
