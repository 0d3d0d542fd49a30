/* What a scan adds to an accounting graph. */
#ifndef HEAPLEDGER_ACCOUNTING_RESIDENCE_H
#define HEAPLEDGER_ACCOUNTING_RESIDENCE_H

#include "pages/ledger.h"
#include "replay/replay.h"

typedef struct {
  Ledger ledger;
  uint64_t program_file_bytes; /* The part of LEDGER_FILES that is in blocks of the mmap heap. */
} Residence;

/* For an observer's `scan` callback. False if the scan is not whole. */
bool residence_measure(const Process *process, const Live *live, const Scan *scan,
                       Residence *residence);

#endif
