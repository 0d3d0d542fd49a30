/* Steps from a frame to its caller by the module's unwind information (.eh_frame).
 *
 * It keeps no state and reads the stack only through its caller, so it can run in any hook, and
 * over made-up registers. It never guesses where there is no information. */
#ifndef HEAPLEDGER_STACK_UNWINDER_H
#define HEAPLEDGER_STACK_UNWINDER_H

#include "stack/unwind_expression.h"

typedef enum {
  STEP_DONE,
  STEP_INTERRUPTED, /* Done too, and the caller made no call: a signal struck it. */
  STEP_NO_CALLER,
  STEP_FAILED,
} StepResult;

/* Turns the registers of a frame into those of its caller, by the unwind information that covers
 * the instruction at REGISTER_IP. Of the results, only those in `wanted` (a mask) are set, and
 * IP, which may still be signed. */
StepResult unwinder_step(Registers *registers, uint64_t wanted, UnwindRead *read, void *context);

/* Calls `visit` with the preserved registers of each real frame of the calling thread, outwards
 * from `start`, until it returns false. An IP is always one past a byte of the instruction that the
 * frame is at. Returns whether it reached the end of the stack. No read can fault. */
typedef bool UnwindVisit(void *context, const Registers *registers);
bool unwinder_walk(const Registers *start, UnwindVisit *visit, void *context);

#endif
