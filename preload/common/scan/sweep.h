/* Goes through a mapping's pages. */
#ifndef HEAPLEDGER_SCAN_SWEEP_H
#define HEAPLEDGER_SCAN_SWEEP_H

#include "common/scan/state.h"

/* If the process has written to `mapping`, emits its pages' states and its pointers. */
void sweep_mapping(Scanner *scan, const Mapping *mapping);

#endif
