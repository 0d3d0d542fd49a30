#ifndef HEAPLEDGER_HOOKS_LSAN_H
#define HEAPLEDGER_HOOKS_LSAN_H

/* Calls the loader, once for each program. */
void lsan_install(void);

#endif
