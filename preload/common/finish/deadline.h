/* The moment at which a call would have timed out. */
#ifndef HEAPLEDGER_FINISH_DEADLINE_H
#define HEAPLEDGER_FINISH_DEADLINE_H

#include "common/os/arithmetic.h"
#include "common/os/clock.h"
#include "common/os/sys.h"

#define NO_DEADLINE UINT64_MAX

static inline uint64_t deadline_after(struct timespec timeout, uint64_t waited_ns) {
  if (timeout.tv_sec > UINT32_MAX) return NO_DEADLINE;
  return clock_ns_by_call(CLOCK_MONOTONIC) + excess(timespec_ns(timeout), waited_ns);
}

static inline uint64_t ns_until(uint64_t deadline) {
  return excess(deadline, clock_ns_by_call(CLOCK_MONOTONIC));
}

static inline struct timespec time_until(uint64_t deadline) {
  uint64_t left = ns_until(deadline);
  return (struct timespec){(time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND)};
}

/* As poll and epoll_wait take it: rounded up, and -1 for never. */
static inline int ms_until(uint64_t deadline) {
  if (deadline == NO_DEADLINE) return -1;
  uint64_t ms = (ns_until(deadline) + NS_PER_MS - 1) / NS_PER_MS;
  return ms < INT32_MAX ? (int)ms : INT32_MAX;
}

#endif
