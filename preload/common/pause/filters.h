/* What another process's seccomp filters would do to a system call that we have it make. */
#ifndef HEAPLEDGER_PAUSE_FILTERS_H
#define HEAPLEDGER_PAUSE_FILTERS_H

#include "common/pause/state.h"

typedef enum {
  FILTERS_ALLOW, /* The calls may still fail. */
  FILTERS_PUNISH,
  FILTERS_UNREADABLE, /* Reading them takes CAP_SYS_ADMIN, and no filter of one's own. */
} FilterVerdict;

/* The thread must be stopped. */
FilterVerdict filters_judge(const Thread *thread, const int *numbers, size_t count);

#endif
