/* Finishes the calls that have a WaitKind. */
#ifndef HEAPLEDGER_FINISH_WAITS_H
#define HEAPLEDGER_FINISH_WAITS_H

#include "common/finish/call.h"

/* With no kind, the call is only made again. */
long finish_wait(const CutCall *cut, const WaitKind *kind);

#endif
