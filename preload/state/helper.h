/* A short-lived process that does a job for the calling thread, with descriptors of its own. */
#ifndef HEAPLEDGER_STATE_HELPER_H
#define HEAPLEDGER_STATE_HELPER_H

#include <stdbool.h>

/* Runs `job` on the caller's memory, stack and TLS, with a copy of the descriptors that lacks the
 * standard three. The program gets no SIGCHLD. Returns false if no process could be started. */
bool helper_run(void (*job)(void *), void *context);

#endif
