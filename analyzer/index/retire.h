/* Each ended process takes some room in a fold, so a program that keeps forking would fill any.
 * The oldest are then retired: all that stays of them is the totals of each program. */
#ifndef HEAPLEDGER_INDEX_RETIRE_H
#define HEAPLEDGER_INDEX_RETIRE_H

#include "index/fold.h"

/* Chooses up to half of the processes that have no events left, and adds them to `programs`
 * (RetiredProgram). Returns a flag for each Upid, which the caller frees, or NULL if too few can go
 * to be worth writing the others anew. */
bool *retire_oldest(Analysis *analysis, ScanTest is_needless, GArray *programs);

/* Makes its threads' ids free for those of later processes. */
void retire_threads(Analysis *analysis, const Process *process);

#endif
