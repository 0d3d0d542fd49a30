/* What the verdicts on one process leave in doubt. */
#ifndef HEAPLEDGER_LEAKS_LEAK_DOUBTS_H
#define HEAPLEDGER_LEAKS_LEAK_DOUBTS_H

#include "leaks/leaks.h"
#include "leaks/verdicts.h"

/* For a process with no usable scan up to the point, where it held `unchecked`. */
void leaks_doubt_unscanned(Leaks *leaks, const Process *process, Point point, Amount unchecked);

/* For blocks that a scan could not judge. `why` is a clause. */
void leaks_doubt_unjudged(Leaks *leaks, const Process *process, Amount unjudged, const char *why);

/* For a process that was joined late, if its scan did not find the blocks from before. */
void leaks_doubt_old_heap(Leaks *leaks, const Process *process, const char *why);

/* A snapshot says nothing of the blocks that came after it. */
void leaks_doubt_later_blocks(Leaks *leaks, const Process *process, const Verdicts *verdicts);

/* Nothing tells what a later interpreter has lost from what an earlier one left behind. */
void leaks_doubt_later_pythons(Leaks *leaks, const Process *process, const ScanInfo *scan);

/* With no process judged, there is no evidence at all. Call it last. */
void leaks_doubt_recording(Leaks *leaks);

#endif
