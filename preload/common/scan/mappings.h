/* The process's mappings, and which of them could hold blocks. */
#ifndef HEAPLEDGER_SCAN_MAPPINGS_H
#define HEAPLEDGER_SCAN_MAPPINGS_H

#include "common/scan/state.h"

/* Reads smaps to its end. Emits every mapping, and fills the scan's mappings, targets and lanes. */
void mappings_read(Scanner *scan, Lines *smaps);

#endif
