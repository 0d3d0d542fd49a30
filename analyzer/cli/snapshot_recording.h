/* The new recording that `heapledger snapshot` makes of processes that are not being recorded. */
#ifndef HEAPLEDGER_CLI_SNAPSHOT_RECORDING_H
#define HEAPLEDGER_CLI_SNAPSHOT_RECORDING_H

#include "cli/record_directory.h"
#include "control/untraced.h"

/* Makes the directory `given`, or with NULL one that is named after the process. Its path is then
 * snapshot_recording_path(). */
bool snapshot_recording_make(RecordDirectory *directory, const char *given, const Untraced *first,
                             GError **error);
const char *snapshot_recording_path(void);

#endif
