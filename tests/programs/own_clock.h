/* A clock for the recorder that only this program moves, so that a busy machine changes no time in
 * its trace. It passes as the program sleeps, and a little with each event. The program needs
 * -rdynamic, and has one thread. */
#ifndef OWN_CLOCK_H
#define OWN_CLOCK_H

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

enum { OWN_READING_NS = 20, OWN_TICK_NS = 4000000, OWN_SECOND_NS = 1000000000 };

static uint64_t own_start_ns, own_passed_ns;

/* After a wait for another process, whose times are real. */
static inline void own_clock_catch_up(void) {
  struct timespec now;
  clock_gettime(CLOCK_BOOTTIME, &now);
  own_start_ns = (uint64_t)now.tv_sec * OWN_SECOND_NS + (uint64_t)now.tv_nsec - own_passed_ns;
}

/* It really sleeps too, so as not to get ahead of other processes. */
static inline void own_clock_sleep(unsigned microseconds) {
  if (!own_start_ns) abort(); /* The recorder has found another clock. */
  own_passed_ns += (uint64_t)microseconds * 1000;
  usleep(microseconds);
}

static int own_clock_read(clockid_t clock, struct timespec *time) {
  if (clock != CLOCK_BOOTTIME && clock != CLOCK_MONOTONIC_COARSE) return clock_gettime(clock, time);
  if (!own_start_ns) own_clock_catch_up();
  own_passed_ns += OWN_READING_NS;
  uint64_t ns = own_start_ns + own_passed_ns;
  if (clock == CLOCK_MONOTONIC_COARSE) ns -= own_passed_ns % OWN_TICK_NS;
  *time = (struct timespec){(time_t)(ns / OWN_SECOND_NS), (long)(ns % OWN_SECOND_NS)};
  return 0;
}

/* The recorder asks which module holds the vDSO, and is told that it is this one. */
int dladdr1(const void *address, Dl_info *info, void **extra, int flags) {
  __typeof__(dladdr1) *real = (__typeof__(dladdr1) *)dlsym(RTLD_NEXT, "dladdr1");
  if ((uintptr_t)address == getauxval(AT_SYSINFO_EHDR)) address = &own_start_ns;
  return real(address, info, extra, flags);
}

__typeof__(own_clock_read) __vdso_clock_gettime __attribute__((alias("own_clock_read")));
__typeof__(own_clock_read) __kernel_clock_gettime __attribute__((alias("own_clock_read")));

#endif
