/* Makes a stopped thread run a system call, and puts it back as it was.
 *
 * Guarantees
 * - Every register, the red zone, errno and the signal mask are as before, and a system call that
 *   the stop interrupted goes on from where it was. The thread takes no signal meanwhile.
 * - The tracer may be killed at any instruction. Before anything else is changed, the thread's
 *   stack gets the frame of a signal, and the errand returns into the process's own rt_sigreturn.
 *   A tracer that lives takes the thread back before that; without one, a sleep starts its
 *   timeout anew.
 * - No call is made for which a seccomp filter might kill the thread.
 *
 * It needs what a signal needs of the thread's stack: 2 to 4 kB. These are for a tracer outside the
 * process, and for a thread that is HOLD_STOPPED. They return a negative errno if they cannot run:
 * EPERM for a filter, ENOSPC for the stack, ENOTSUP, ETIMEDOUT in a frozen cgroup, or ESRCH once
 * the thread is gone. */
#ifndef HEAPLEDGER_PAUSE_ERRAND_H
#define HEAPLEDGER_PAUSE_ERRAND_H

#include "common/pause/state.h"
#include "errand_cpu.h"

/* Returns the result of a call, which must not block for long. */
long errand_system_call(Pause *pause, Thread *thread, const Call *call);

/* Makes a clone with a copy of the memory, and returns its pid as the process knows it. The child
 * never runs the program: it exits at once, unless CLONE_PTRACE hands it to the tracer, stopped.
 * Then it exits once it is let go. */
long errand_clone(Pause *pause, Thread *thread, uint64_t flags);

/* For a thread that is before a call: leaves it as if it had made that, and got the stop's result,
 * which is one of the kernel's own. See rewind.h. */
void errand_interrupt_call(Pause *pause, Thread *thread, const Stop *stop);

/* ---- The steps, for other kinds of errand ---- */

/* Writes the way back. The result lasts until the next errand, and is NULL with `*error` set. */
SavedThread *errand_prepare(Pause *pause, Thread *thread, uint64_t loan_bytes, long *error);
void errand_block_signals(const Thread *thread, uint64_t signals);
/* If the thread has stopped on its way, as for a signal, lets it go on. False once it is gone. */
bool errand_keep_going(Pause *pause, Thread *thread);
/* Lets it run to the start or the end of a system call, unless something else comes first. */
typedef enum { ERRAND_AT_CALL, ERRAND_AT_SIGNAL, ERRAND_ELSEWHERE } ErrandStep;
ErrandStep errand_step(Pause *pause, Thread *thread);
/* Stops the thread, wherever it is. Then it can be restored. */
bool errand_halt(Pause *pause, Thread *thread);
bool errand_restore(const Thread *thread, const SavedThread *saved);

#endif
