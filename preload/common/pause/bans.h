/* What the recorder must give up, because a seccomp filter could punish a call that it needs. */
#ifndef HEAPLEDGER_PAUSE_BANS_H
#define HEAPLEDGER_PAUSE_BANS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  SANDBOX_NO_HELPERS = 1,
  SANDBOX_NO_RECORDING = 2,
  SANDBOX_NO_FINISHING = 4,
  SANDBOX_NO_UNLOCKING = 8,
  SANDBOX_NO_SHMCTL = 16,
  SANDBOX_NO_SEGMENTS = 32,
} SandboxBans;

/* Whether the filter could punish any of these calls. */
typedef bool FilterTest(const void *filter, const int *numbers, size_t count);

SandboxBans bans_of_filter(FilterTest *may_punish, const void *filter);

#endif
