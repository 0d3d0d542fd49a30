/* Scans a running process into its recording, from outside. */
#ifndef HEAPLEDGER_CONTROL_SNAPSHOT_H
#define HEAPLEDGER_CONTROL_SNAPSHOT_H

#include "common/scan/scanner.h"
#include "control/target.h"

/* Waits its turn if another scan is at work. The process runs on afterwards, whatever happens. */
bool snapshot_take(const Target *target, ScanOutcome *outcome, GError **error);

/* Sets the error for a scan that an errno prevents, and returns false. */
bool snapshot_refuse(int pid, int cause, GError **error);

#endif
