/* libunwind, kept at arm's length from the host.
 *
 * It is loaded into a namespace of its own: in the host's, it would take over exceptions, and stand
 * in for the host's own copy of it or of liblzma. Only its remote interface is used, which takes no
 * loader lock, keeps no cache that dlclose could outdate, and reads memory through us. Calls are
 * serialised here. */
#ifndef HEAPLEDGER_STACK_UNWINDER_H
#define HEAPLEDGER_STACK_UNWINDER_H

#include "arch.h"

#include <stdbool.h>

/* Calls the loader. Returns whether libunwind is ready. */
bool unwinder_load(void);
bool unwinder_is_ready(void);

/* Reads a word for the unwinder, or returns false. */
typedef bool UnwindRead(void *context, uintptr_t address, uintptr_t *value);

typedef enum { STEP_DONE, STEP_NO_CALLER, STEP_FAILED } StepResult;

/* Turns the registers of a frame into those of its caller, by the unwind information that covers
 * the instruction at REGISTER_IP. Of the results, only those in `wanted` (a mask) are set. */
StepResult unwinder_step(Registers *registers, uint32_t wanted, UnwindRead *read, void *context);

/* Calls `visit` with the preserved registers of each real frame of the calling thread, outwards
 * from `start`, until it returns false. An IP is always one past a byte of the instruction that the
 * frame is at. Returns whether it reached the end of the stack. No read can fault. */
typedef bool UnwindVisit(void *context, const Registers *registers);
bool unwinder_walk(const Registers *start, UnwindVisit *visit, void *context);

/* libunwind's own mutexes must be free at a fork. These are its atfork handlers. */
void unwinder_before_fork(void);
void unwinder_after_fork_in_parent(void);
void unwinder_after_fork_in_child(void);

#endif
