/* Stops the process's threads with ptrace, in a way that they cannot notice. */
#ifndef HEAPLEDGER_SCAN_FREEZE_H
#define HEAPLEDGER_SCAN_FREEZE_H

#include "common/scan/state.h"

/* Stops every thread that it can, outside the recorder's hooks, and notes where the others sleep.
 * Every wait is bounded. It may fail the scan; call thaw() either way. */
void freeze(Scanner *scan);
void thaw(Scanner *scan);

#endif
