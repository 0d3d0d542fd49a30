/* Work that goes on beside the caller's, one piece at a time. Without a second processor or a
 * thread to be had, it is done at once. */
#ifndef HEAPLEDGER_BASE_ERRAND_H
#define HEAPLEDGER_BASE_ERRAND_H

#include <stdbool.h>

#include <glib.h>

typedef struct Errand Errand;

Errand *errand_new(void (*work)(void *subject));
/* Waits first. */
void errand_free(Errand *errand);

/* The last one must have been waited for. */
void errand_start(Errand *errand, void *subject);
/* Returns at once if none is under way. */
void errand_wait(Errand *errand);

/* Whether a second thread would get work done sooner. */
bool threads_help(void);
/* For a process that shares the processors with what matters more. Threads that hand work to each
 * other would then mostly wait for their turns. */
void threads_forgo(void);

#endif
