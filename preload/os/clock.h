/* The kernel's clocks, straight from the vDSO: libfaketime's clock_gettime lies and allocates. */
#ifndef HEAPLEDGER_OS_CLOCK_H
#define HEAPLEDGER_OS_CLOCK_H

#include "os/compiler.h"

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum { NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000 };

extern HIDDEN int (*clock_read)(clockid_t clock, struct timespec *time);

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

/* A value that changes with each scheduler tick, at a sixth of the cost of a real time. */
ALWAYS_INLINE uint64_t clock_tick(void) {
  struct timespec time;
  clock_read(CLOCK_MONOTONIC_COARSE, &time);
  return (uint64_t)time.tv_sec << 32 | (uint64_t)time.tv_nsec;
}

#endif
