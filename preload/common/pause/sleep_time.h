/* How long a thread has slept, so that the rest of its timeout can be told. */
#ifndef HEAPLEDGER_PAUSE_SLEEP_TIME_H
#define HEAPLEDGER_PAUSE_SLEEP_TIME_H

#include "common/pause/state.h"

/* When it last ran, by pause_now(): never too early, and 0 if that is not known. */
uint64_t thread_last_ran(Pause *pause, const Thread *thread);

#endif
