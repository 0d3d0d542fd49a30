/* A system call as a pause finds it, on any CPU. */
#ifndef HEAPLEDGER_ARCH_CALL_H
#define HEAPLEDGER_ARCH_CALL_H

#include "arch.h"

#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>

enum { CALL_ARGUMENTS = 6, NO_CALL = -1 };

/* The kernel's own results for a call that it will restart. The middle one holds only if no signal
 * handler runs first, and the last goes on from what the kernel has remembered. */
enum { RESTART_FIRST = 512, RESTART_WITHOUT_HANDLER = 514, RESTART_BY_BLOCK = 516 };

/* The plainest way to poll that this CPU has. */
enum { CALL_TO_POLL = CALL_POLL >= 0 ? CALL_POLL : __NR_ppoll };

typedef struct {
  long number;
  uint64_t argument[CALL_ARGUMENTS];
} Call;

static inline bool is_futex_wait(const Call *call) {
  uint64_t command = call->argument[1] & FUTEX_CMD_MASK;
  return call->number == __NR_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET);
}

typedef struct {
  Call call;
  long result;        /* What it was about to return. */
  uint64_t waited_ns; /* No more than has passed since it began. */
} CutCall;

#endif
