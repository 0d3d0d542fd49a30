/* Samples of the process's resident memory, taken by whichever thread has an event when one is due.
 */
#ifndef HEAPLEDGER_EVENTS_RESIDENT_H
#define HEAPLEDGER_EVENTS_RESIDENT_H

#include "common/os/status.h"
#include "state/state.h"

Resident resident_read(void);

/* Each publishes a RECORD_RSS if the figures have changed, and returns false if recording stopped.
 */
bool resident_put(Stream *stream, Resident now);
bool resident_sample_if_due(Stream *stream);

void resident_start(uint64_t start_ns);

#endif
