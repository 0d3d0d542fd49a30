/* The exact peaks of sets of groups. Private to this folder.
 *
 * They cannot be read off tallies, since groups peak at different times. But the windows bound
 * them. A set held no more in a window than its level at the start plus the rise of each of its
 * groups, and its peak is no less than what it held at any window's end or high point. Only the
 * windows whose bound reaches that are replayed. */
#ifndef HEAPLEDGER_INDEX_SUBSET_PEAKS_H
#define HEAPLEDGER_INDEX_SUBSET_PEAKS_H

#include "index/selection.h"

enum { ALL_CATEGORIES = -1 };

typedef struct {
  uint64_t category; /* With all below it, or NO_CATEGORY for all that the filter selects. */
  Peak peak;
} SubsetPeak;

/* SubsetPeak: of the `wanted` category or NO_CATEGORY, or of ALL_CATEGORIES; but only if it ever
 * had a block. Neither the filter nor the categories may depend on more than a bin's group. The
 * caller frees the array. */
GArray *subset_peaks(Analysis *analysis, const Process *process, Point until, int wanted);

#endif
