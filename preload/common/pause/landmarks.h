/* Finds, in the process's own code, the few instructions that an errand needs. */
#ifndef HEAPLEDGER_PAUSE_LANDMARKS_H
#define HEAPLEDGER_PAUSE_LANDMARKS_H

#include "common/pause/state.h"

/* Fills in `pause->landmarks`, once. Returns whether both pieces of code are there. */
bool landmarks_find(Pause *pause, const Thread *thread);

bool landmarks_is_in_libc(Pause *pause, const Thread *thread, uint64_t address);

#endif
