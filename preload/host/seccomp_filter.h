/* A program that confines itself with seccomp must not be killed for the recorder's system calls.
 */
#ifndef HEAPLEDGER_HOST_SECCOMP_FILTER_H
#define HEAPLEDGER_HOST_SECCOMP_FILTER_H

#include "state/sandbox.h"

#include <linux/filter.h>

/* What the recorder must give up because the filter could punish a call that it needs. A call that
 * merely fails is fine. NULL is strict mode. */
SandboxBans seccomp_filter_bans(const struct sock_fprog *filter);

#endif
