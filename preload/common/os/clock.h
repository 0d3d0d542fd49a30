/* The kernel's clocks, straight from the vDSO: libfaketime's clock_gettime lies and allocates. */
#ifndef HEAPLEDGER_OS_CLOCK_H
#define HEAPLEDGER_OS_CLOCK_H

#include "common/os/compiler.h"
#include "common/os/sys.h"
#include "common/os/time_units.h"

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

extern HIDDEN int (*clock_read)(clockid_t clock, struct timespec *time);
extern HIDDEN const volatile struct timespec *clock_coarse;

/* Calls the loader. Until then each reading is a system call. */
void clock_find_vdso(void);
/* Whether the kernel has found arch_cycles() to agree across all CPUs. */
bool clock_cycles_agree(void);

static inline uint64_t timespec_ns(struct timespec time) {
  return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_ns(clockid_t clock) {
  struct timespec time;
  clock_read(clock, &time);
  return timespec_ns(time);
}

/* The same, with no vDSO and no variable. */
static inline uint64_t clock_ns_by_call(clockid_t clock) {
  struct timespec time = {0};
  sys(clock_gettime, clock, &time);
  return timespec_ns(time);
}

/* Looks for the kernel's own copy of the coarse clock. Call it again in a new time namespace. */
void clock_find_coarse(void);
uint64_t clock_tick_by_call(void);

static inline uint64_t tick_of(const volatile struct timespec *time) {
  return (uint64_t)time->tv_sec << 32 | (uint64_t)time->tv_nsec;
}

/* A value that changes with each scheduler tick. It is only ever compared, so it may be torn. */
ALWAYS_INLINE uint64_t clock_tick(void) {
  return likely(clock_coarse) ? tick_of(clock_coarse) : clock_tick_by_call();
}

#endif
