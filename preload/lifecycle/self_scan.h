/* Scanning the calling process.
 *
 * A process with one thread scans itself in place. Otherwise a short-lived helper does, so that no
 * descriptor appears under another thread's feet. It has no exit signal, and wait() cannot see it.
 */
#ifndef HEAPLEDGER_LIFECYCLE_SELF_SCAN_H
#define HEAPLEDGER_LIFECYCLE_SELF_SCAN_H

#include "common/format/records.h"

#include <stdbool.h>

/* The caller has entered its stream. A scan that fails is left out, or lacks its last record. */
void scan_self(ScanTrigger trigger);

/* The same with a sample of RSS, for a call of the program's. Returns false in a signal handler
 * that has interrupted a hook, where the heap is between two states. */
bool scan_on_request(ScanTrigger trigger);

/* Waits until no thread of this process is scanning it, but not for long. */
void scan_await(void);

/* Tells scanners whether this image can finish the system calls that they cut short. */
void scan_offer_finisher(void);

#endif
