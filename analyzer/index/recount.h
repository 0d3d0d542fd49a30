/* Counts the blocks that pass the filter again, by a replay from the process's start, for what the
 * index's own rows cannot give. Each result is remembered. Private to this folder. */
#ifndef HEAPLEDGER_INDEX_RECOUNT_H
#define HEAPLEDGER_INDEX_RECOUNT_H

#include "index/selection.h"

/* A hash of which of the process's blocks the filter selects and, if wanted, of their categories.
 * It is the same for any options and symbols that give the same answers. */
uint64_t selection_hash(Analysis *analysis, const GArray *bins, bool with_categories);

/* As index_live(), of the state that was sought last, with no threads folded. */
GArray *selection_live(const ProcessState *state);

/* The caller frees each. */
GArray *recount_tally(Analysis *analysis, const Process *process, Point until);
Windows *recount_windows(Analysis *analysis, const Process *process, Point until,
                         bool with_changes);
Levels *recount_levels(Analysis *analysis, const Process *process);

#endif
