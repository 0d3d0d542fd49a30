/* What a scan adds to an accounting graph. */
#ifndef HEAPLEDGER_ACCOUNTING_RESIDENCE_H
#define HEAPLEDGER_ACCOUNTING_RESIDENCE_H

#include "pages/ledger.h"
#include "replay/state.h"

typedef struct {
  Ledger ledger;
  uint64_t program_file_bytes; /* The part of LEDGER_FILES that is in blocks of the mmap heap. */
} Residence;

/* False if the process has no whole scan of that number. It seeks: see index_seek(). */
bool residence_measure(Analysis *analysis, const Process *process, unsigned scan,
                       Residence *residence);

#endif
