/* Scanning the calling process.
 *
 * A process with one thread scans itself in place. Otherwise a short-lived helper does, so that no
 * descriptor appears under another thread's feet. It has no exit signal, and wait() cannot see it.
 */
#ifndef HEAPLEDGER_LIFECYCLE_SELF_SCAN_H
#define HEAPLEDGER_LIFECYCLE_SELF_SCAN_H

#include "common/format/records.h"

/* The caller has entered its stream. A scan that fails is left out, or lacks its last record. */
void scan_self(ScanTrigger trigger);

#endif
