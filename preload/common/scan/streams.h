/* The open FILE streams, which glibc keeps in a list whether or not the program still has them. */
#ifndef HEAPLEDGER_SCAN_STREAMS_H
#define HEAPLEDGER_SCAN_STREAMS_H

#include "common/scan/state.h"

void streams_emit(Scanner *scan);

#endif
