/* Work that goes on beside the caller's, one piece at a time. Without a second processor or a
 * thread to be had, it is done at once. */
#ifndef HEAPLEDGER_BASE_CHORE_H
#define HEAPLEDGER_BASE_CHORE_H

#include <stdbool.h>

#include <glib.h>

typedef struct Chore Chore;

Chore *chore_new(void (*work)(void *subject));
/* Waits first. */
void chore_free(Chore *chore);

/* The last one must have been waited for. */
void chore_start(Chore *chore, void *subject);
/* Returns at once if none is under way. */
void chore_wait(Chore *chore);

/* Calls `work` once with each number below `count`, in any order, and on two threads if there are
 * enough to be worth it. Each call should take some microseconds. */
void chore_share(size_t count, void (*work)(void *subject, size_t number), void *subject);

/* Whether a second thread would get work done sooner. */
bool threads_help(void);
/* For a process that shares the processors with what matters more. Threads that hand work to each
 * other would then mostly wait for their turns. */
void threads_forgo(void);

#endif
