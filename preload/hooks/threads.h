#ifndef HEAPLEDGER_HOOKS_THREADS_H
#define HEAPLEDGER_HOOKS_THREADS_H

/* Calls the loader, once for each program. */
void threads_install(void);

#endif
