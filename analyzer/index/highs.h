/* The highs of a process's live bytes, as points to which a replay can return. */
#ifndef HEAPLEDGER_INDEX_HIGHS_H
#define HEAPLEDGER_INDEX_HIGHS_H

#include "index/selection.h"

/* The readings (Reading) that stand out by at least `least_bytes` from the lows on both their
 * sides, in order of time. Of more than `most`, it keeps those that stand out furthest. The caller
 * frees them. */
GArray *highs_of_readings(const GArray *readings, double least_bytes, size_t most);

/* Where the blocks that pass the filter came to a reading of index_levels(). It may have been over
 * within its tick of the clock, so no time leads there. Unless it is the high of one of `windows`,
 * that tick is replayed. False if it cannot be. */
bool index_locate_high(Analysis *analysis, const Process *process, const Windows *windows,
                       Reading high, Point *point);

/* The same with no replay, and so only for a window's own high. */
bool windows_locate_high(const Windows *windows, Reading high, Point *point);

#endif
