/* Makes a call that is about to be made again fail with EINTR if a signal handler runs first.
 *
 * Where CPU_RESTARTS_BEFORE_STOP, registers cannot say so, and a handler's wake-up would be lost.
 * So the thread makes the call now, with a stop pending that interrupts it at once. It ends up
 * where it was, but with the kernel about to restart the call in its own way. If the tracer is
 * killed meanwhile, the call is simply made, or at worst fails with EINTR.
 *
 * A signal that is pending already comes before that call, and we end the call ourselves. Where
 * that depends on SA_RESTART, which a tracer cannot see, an errand stands in for the call instead,
 * since it takes no signal. */
#ifndef HEAPLEDGER_PAUSE_REWIND_H
#define HEAPLEDGER_PAUSE_REWIND_H

#include "common/pause/state.h"

/* For a stopped thread whose registers we have set. It stays stopped. */
void rewind_call(Pause *pause, Thread *thread);

#endif
