/* Stops the threads of a process with ptrace, and lets them go, so that the process cannot tell.
 *
 * Guarantees
 * - No signal is sent, lost or held back, and a process that job control has stopped stays so.
 * - No system call returns differently. One that a stop fails with EINTR is made again, for what is
 *   left of its timeout; one that it cuts short is completed, and returns the sum. The thread does
 *   that by itself once it runs on (finish/finish.h). A thread that sleeps in a call for which this
 *   cannot be done is not stopped (call_is_delicate).
 * - A process that has no finisher is lent one (loan.h). Where a seccomp filter may forbid that,
 *   every thread that sleeps in a transfer is left alone. Looking is then a race: one that enters
 *   it just then may get a short count.
 * - Every wait is bounded, also when the process calls exec or dies meanwhile.
 * - Between any two calls of this module the tracer may die: the kernel then lets the threads go,
 *   unharmed. Within a call every signal is blocked, so only SIGKILL can leave a call unmended.
 * - Of two pauses of one process, one gets PAUSE_TAKEN before it has stopped any thread that the
 *   other wants.
 *
 * The tracer must be a process made for one pause, with no children, that exits soon afterwards:
 * only so can a thread that never stopped be let go. It gets a name and a SIGCHLD handler. Nothing
 * here needs a recorder in the process, allocates, or calls more of libc than its string functions.
 */
#ifndef HEAPLEDGER_PAUSE_PAUSE_H
#define HEAPLEDGER_PAUSE_PAUSE_H

#include "common/pause/state.h"

/* Stops every thread that it can. Call pause_release() whatever it returns. */
PauseStatus pause_process(Pause *pause, const PauseRequest *request);

/* Lets one stopped thread run, as to leave a lock, until pause_again() stops whatever runs. */
void pause_let_run(Pause *pause, Thread *thread);
PauseStatus pause_again(Pause *pause);

/* Waits a little for the threads that are not stopped to fall asleep, and notes where they do.
 * Returns whether there are none, so that nothing in the process can run. */
bool pause_settle(Pause *pause);

/* Whether the process is still the one that was paused. Once it is being killed, or replaced by
 * exec, its threads vanish while its memory can still be read: ask after reading. */
bool pause_is_intact(Pause *pause);

void pause_release(Pause *pause);

/* Sleeps a moment. Returns false instead once `deadline`, by pause_now(), has passed. */
bool pause_nap_until(uint64_t deadline);

#endif
