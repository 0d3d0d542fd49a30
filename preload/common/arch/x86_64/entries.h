/* The code at which a tracer makes a thread go on, and what that code finds on the stack. The
 * recorder has it, and so does a loan (pause/loan.h), which starts with it. */
#ifndef HEAPLEDGER_ARCH_ENTRIES_H
#define HEAPLEDGER_ARCH_ENTRIES_H

#include "common/arch/pause.h"

#include <assert.h>
#include <signal.h>
#include <stddef.h>

/* What the tracer puts below the thread's red zone. */
typedef struct {
  CutCall cut;
  uint64_t flags, instruction;
} Frame;
static_assert(offsetof(Frame, cut.result) == 56 && offsetof(Frame, flags) == 72 &&
                  sizeof(Frame) + RED_ZONE_BYTES == 216,
              "as in entries.c");

/* The frame of a signal, from which rt_sigreturn restores a thread whole. */
typedef struct {
  uint64_t sigreturn; /* The return address. */
  uint64_t flags;
  uint64_t system_call; /* In a field that the kernel ignores. */
  stack_t signal_stack;
  struct sigcontext registers;
  uint64_t blocked_signals;
  uint64_t loan_bytes;
} WayBack;
static_assert(offsetof(WayBack, system_call) == 16 && offsetof(WayBack, registers.rax) == 152 &&
                  offsetof(WayBack, loan_bytes) == 312,
              "as in entries.c");

/* A landing is two entries. To restart a call, the kernel steps back over its two-byte instruction;
 * with RESTART_WITHOUT_HANDLER it does so only if no signal handler runs. So a thread that is put
 * at the second entry with that code arrives at the first, unless a handler has run. */
enum { LANDING_BYTES = 2 };
enum { FINISHER_STACK_BYTES = 1024 }; /* More than it needs, with the frame and the red zone. */

#pragma GCC visibility push(hidden)
extern const char finisher_landing[], attempt_return[], attempt_landing[], loan_return[],
    visit_entry[];
void return_from_handler(void);
#pragma GCC visibility pop

/* As cpu_enter_finisher(), but the finisher returns to these registers. */
uint64_t cpu_enter_finisher_as(int tid, uint64_t finisher, const Stop *stop, CpuRegisters from);

#endif
