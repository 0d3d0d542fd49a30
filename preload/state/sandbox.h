/* What the program's own seccomp filters still allow the recorder to do. It only ever shrinks. */
#ifndef HEAPLEDGER_STATE_SANDBOX_H
#define HEAPLEDGER_STATE_SANDBOX_H

#include "common/pause/bans.h"

void sandbox_ban(SandboxBans added);

/* Whether the recorder must make no system call of its own any more, here or after an exec. */
bool sandbox_forbids_recording(void);
/* Whether it must start no task of its own, and so make no scan. */
bool sandbox_forbids_helpers(void);
/* Whether it must let mlockall() have its memory too. */
bool sandbox_forbids_unlocking(void);
/* Whether a thread must not finish a system call that a pause has cut short. */
bool sandbox_forbids_finishing(void);
/* Whether it must not ask for the size of a System V segment. */
bool sandbox_forbids_shmctl(void);
/* Whether its trace must stay in the file that it is in. */
bool sandbox_forbids_segments(void);

#endif
