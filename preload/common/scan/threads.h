/* The threads' registers and stacks, as roots. */
#ifndef HEAPLEDGER_SCAN_THREADS_H
#define HEAPLEDGER_SCAN_THREADS_H

#include "common/scan/state.h"

/* Emits every thread. Call it after memory is read, so that it can tell which ran meanwhile. */
void threads_emit(Scanner *scan);

/* Looks at them for a later threads_emit(), once a twin is made. False if memory is short. */
bool threads_keep(Scanner *scan);

#endif
