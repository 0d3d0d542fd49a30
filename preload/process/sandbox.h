/* A program that confines itself with seccomp must not be killed for the recorder's system calls.
 */
#ifndef HEAPLEDGER_PROCESS_SANDBOX_H
#define HEAPLEDGER_PROCESS_SANDBOX_H

#include <linux/filter.h>
#include <stdbool.h>

/* Call it before the filter is installed; NULL is strict mode. It gives up scans, or all of
 * recording, if the filter could punish a call that they need. A call that merely fails is fine. */
void sandbox_expect(const struct sock_fprog *filter);

/* Whether the recorder must make no system call of its own any more, here or after an exec. */
bool sandbox_forbids_recording(void);
/* Whether it must start no task of its own, and so make no scan. */
bool sandbox_forbids_helpers(void);

#endif
