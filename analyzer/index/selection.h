/* The index's figures for the blocks that pass the filter, of one process. The caller frees each
 * result.
 *
 * A filter on heaps, stacks, categories or threads only regroups bins. What that cannot give (the
 * blocks of some sizes, one thread's history) is counted again by a replay, and remembered. */
#ifndef HEAPLEDGER_INDEX_SELECTION_H
#define HEAPLEDGER_INDEX_SELECTION_H

#include "index/measure.h"
#include "index/seek.h"
#include "index/windows.h"

/* TallyRow, in order of bin: what had been allocated up to the point. */
GArray *index_tally(Analysis *analysis, const Process *process, Point point);

/* The same for every own bin, whatever the filter. */
GArray *index_bins_at(Analysis *analysis, const Process *process, Point point);

/* As index_tally(), with only `live` set, which is quicker at a peak or with a filter on sizes.
 * Threads may be folded, unless categories depend on them. */
GArray *index_live(Analysis *analysis, const Process *process, Point point);

/* The rows in which measure_amount() is right for `measure`, up to the point. */
GArray *index_measure(Analysis *analysis, const Process *process, Point point, Measure measure);

/* The exact peak up to the point. With a filter it may take a replay of some windows. */
Peak index_peak(Analysis *analysis, const Process *process, Point until);

/* At the end. They include the peak. */
Totals index_totals(Analysis *analysis, const Process *process);

typedef struct {
  uint64_t category; /* A CategoryId, with all below it. */
  uint64_t bytes;
  Point point;
} CategoryPeak;

/* CategoryPeak: the exact peak of each category that ever had a block, or of just `only`. */
GArray *index_category_peaks(Analysis *analysis, const Process *process, CategoryId only);

/* The windows up to the point. With a filter they may be those of the whole heap, less the other
 * groups' changes, and then `high` is not the selection's own. */
Windows *index_windows(Analysis *analysis, const Process *process, Point until);
/* The same for every heap of one kind, whatever the filter. */
Windows *index_heap_windows(Analysis *analysis, const Process *process, HeapKind kind, Point until);

Levels *index_levels(Analysis *analysis, const Process *process);

/* For a Memo whose answer depends on which blocks pass. */
uint64_t index_filter_hash(Analysis *analysis, const Process *process);

/* Updates the index, and gives every selected process's bins their categories, whatever the filter.
 * Then Category.in_use is final, and so is which rules have matched. */
void index_classify(Analysis *analysis);

#endif
