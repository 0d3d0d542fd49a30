/* The steps by which one thread is held: see Hold. The tracer has all signals blocked. */
#ifndef HEAPLEDGER_PAUSE_HOLD_H
#define HEAPLEDGER_PAUSE_HOLD_H

#include "common/pause/state.h"

/* Makes the calling process a tracer that others can recognise, and that no exec waits for. */
void hold_prepare_tracer(void);

/* Becomes the thread's tracer, unless its call is delicate. May set the pause's status. */
void hold_seize(Pause *pause, Thread *thread);

/* Notes how long it has slept. This may have to wait for a CPU, so it comes before any stop. */
void hold_time_sleep(Pause *pause, Thread *thread);

/* Asks a seized thread to stop, after one more look at its call. */
void hold_request_stop(Pause *pause, Thread *thread);

/* If it has stopped, mends its system call. Never waits. */
void hold_collect_stop(Pause *pause, Thread *thread);

/* False for a thread that has been killed since it stopped. */
bool hold_is_stopped(const Thread *thread);

/* Lets a stopped thread run, with PTRACE_CONT or PTRACE_DETACH. */
void hold_release(Pause *pause, Thread *thread, int how);

#endif
