/* A process runs on while `snapshot` writes its scan. A claim tells readers that the scan is still
 * growing, rather than cut short. It is a lock on the trace, which ends with its holder. */
#ifndef HEAPLEDGER_READ_SCAN_CLAIM_H
#define HEAPLEDGER_READ_SCAN_CLAIM_H

#include <stdbool.h>
#include <stdint.h>

/* Claims the scans from that stream on. False if another process has a claim. */
bool scan_claim_take(int trace_fd, uint32_t stream);

/* The first stream that is claimed, or UINT32_MAX. */
uint32_t scan_claim_find(int trace_fd);

#endif
