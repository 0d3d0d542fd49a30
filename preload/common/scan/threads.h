/* The threads' registers and stacks, as roots. */
#ifndef HEAPLEDGER_SCAN_THREADS_H
#define HEAPLEDGER_SCAN_THREADS_H

#include "common/scan/state.h"

/* Emits every thread. Call it after memory is read, so that it can tell which ran meanwhile. */
void threads_emit(Scanner *scan);

#endif
