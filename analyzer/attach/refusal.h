/* The reasons not to go into a process. Each says what would help. */
#ifndef HEAPLEDGER_ATTACH_REFUSAL_H
#define HEAPLEDGER_ATTACH_REFUSAL_H

#include "attach/anatomy.h"
#include "common/pause/bans.h"
#include "common/pause/state.h"

/* Each returns the reason, which lasts until the next call, or NULL. */

/* Of those that show without touching it: any that no recorder could get past. */
const char *refusal_of_program(const Anatomy *anatomy);
/* Any that keeps its threads from being stopped, or from running. */
const char *refusal_of_state(const Anatomy *anatomy);

/* Of those that show once it is paused. Sets what its seccomp filters leave the recorder. */
const char *refusal_of_pause(Pause *pause, bool hands_directory, SandboxBans *bans);
/* Of an errand that could not be run. */
const char *refusal_of_errand(long error);

#endif
