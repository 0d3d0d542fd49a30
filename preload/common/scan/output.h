/* Gathers a scan's records into chunks for the sink. */
#ifndef HEAPLEDGER_SCAN_OUTPUT_H
#define HEAPLEDGER_SCAN_OUTPUT_H

#include "common/scan/state.h"

/* Adds a record that is smaller than a chunk. Once the scan has failed, these do nothing. */
void scan_emit(Scanner *scan, unsigned type, const Field *fields, size_t count);
void scan_flush(Scanner *scan);

static inline bool scan_failed(const Scanner *scan) { return scan->outcome.status != SCAN_DONE; }

#endif
