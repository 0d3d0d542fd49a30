/* Scans a running process into its recording, from outside. */
#ifndef HEAPLEDGER_CONTROL_SNAPSHOT_H
#define HEAPLEDGER_CONTROL_SNAPSHOT_H

#include "common/scan/scanner.h"
#include "control/target.h"

/* The process runs on afterwards, whatever happens here. A signal that ends or suspends this
 * command takes effect once the process has been let go. */
bool snapshot_take(const Target *target, ScanOutcome *outcome, GError **error);

#endif
