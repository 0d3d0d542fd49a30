/* The code at which a tracer makes a thread go on, and what that code finds on the stack. The
 * recorder has it, and so does a loan (pause/loan.h), which starts with it.
 *
 * A system call keeps every register but x0, and a jump needs one. So the only way back into the
 * program is rt_sigreturn. */
#ifndef HEAPLEDGER_ARCH_ENTRIES_H
#define HEAPLEDGER_ARCH_ENTRIES_H

#include "common/arch/pause.h"

#include <assert.h>
#include <signal.h>

/* The frame of a signal, as far as rt_sigreturn reads it. */
typedef struct {
  /* In place of the siginfo_t, which it ignores. */
  CutCall cut;
  uint64_t system_call, sigreturn; /* Where the process has that code, if there is a loan. */
  uint64_t loan_bytes;             /* Or 0. */
  uint64_t is_in_doubt;            /* As in Stop. */
  uint64_t unused[3];

  uint64_t flags, link;
  stack_t signal_stack;
  uint64_t blocked_signals, more_signals[15];
  _Alignas(16) uint64_t fault_address;
  CpuRegisters registers;
  struct fpsimd_context vectors;
  uint64_t end[2]; /* Zeros, unless the context of SVE comes first. */
} WayBack;
static_assert(offsetof(WayBack, cut.result) == 56 && offsetof(WayBack, system_call) == 72 &&
                  offsetof(WayBack, loan_bytes) == 88 &&
                  offsetof(WayBack, registers) == SIGNAL_REGISTERS_OFFSET,
              "as in entries.c");

/* The kernel puts a frame this far below the top of a stack, and so do we. */
enum { SIGNAL_FRAME_BYTES = 4704, STACK_ALIGNMENT = 16 };
enum { FINISHER_OWN_BYTES = 1024 }; /* More than it needs below its way back. */
enum { FINISHER_STACK_BYTES = SIGNAL_FRAME_BYTES + FINISHER_OWN_BYTES };
/* Vectors of more than 512 bits, which no CPU has yet, would not fit in that frame. */
enum { MOST_SVE_BYTES = SIGNAL_FRAME_BYTES - STACK_ALIGNMENT - sizeof(WayBack) };

static inline uint64_t frame_below(uint64_t top) {
  return (top & -STACK_ALIGNMENT) - SIGNAL_FRAME_BYTES;
}

/* A landing is a ppoll that waits for nothing, and so fails only if a signal handler has run. */
#pragma GCC visibility push(hidden)
extern const char finisher_landing[], attempt_return[], attempt_landing[], no_time[], visit_entry[];
#pragma GCC visibility pop

/* As cpu_enter_finisher(), with a way back that lacks only the call. */
uint64_t enter_finisher_with(int tid, uint64_t finisher, const Stop *stop, WayBack *back);

#endif
