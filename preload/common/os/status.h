/* The figures of memory in /proc/PID/status. */
#ifndef HEAPLEDGER_OS_STATUS_H
#define HEAPLEDGER_OS_STATUS_H

#include <stdint.h>

/* In bytes. All zeros where /proc is not to be had. */
typedef struct {
  uint64_t resident, not_anonymous, virtual, peak, swapped;
} Resident;

Resident status_resident(const char *status);

/* Those of a RECORD_RSS. */
#define RESIDENT_FIELDS(now)                                                                       \
  FIELDS(NUMBER((now).resident), NUMBER((now).not_anonymous), NUMBER((now).virtual),               \
         NUMBER((now).peak), NUMBER((now).swapped))

#endif
