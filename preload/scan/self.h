/* Scanning the calling process. */
#ifndef HEAPLEDGER_SCAN_SELF_H
#define HEAPLEDGER_SCAN_SELF_H

#include "format/records.h"

/* The caller is shielded and has entered its stream. */
static inline void scan_self(ScanTrigger trigger) { (void)trigger; }

#endif
