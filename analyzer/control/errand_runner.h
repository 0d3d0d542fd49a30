/* Chooses the thread for an errand that any thread can run. */
#ifndef HEAPLEDGER_CONTROL_ERRAND_RUNNER_H
#define HEAPLEDGER_CONTROL_ERRAND_RUNNER_H

#include "common/pause/state.h"

/* A stopped thread that is on the stack that it started with, or NULL. Below a coroutine's stack
 * pointer there may be no room for an errand, and no guard page that tells. */
Thread *errand_runner_among(Pause *pause);

#endif
