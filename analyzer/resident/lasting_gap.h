/* Weighs a process's gaps by how long they lasted. */
#ifndef HEAPLEDGER_RESIDENT_LASTING_GAP_H
#define HEAPLEDGER_RESIDENT_LASTING_GAP_H

#include "pages/gaps.h"

/* Whether the two have about the same gap and the same live bytes. */
bool gaps_are_alike(const GapPoint *a, const GapPoint *b);

/* The point of `timeline` (GapPoint) whose gap is widest once weighed by how long it lasted, or
 * NULL if none that matters lasted. `score` becomes that weighed gap. */
const GapPoint *timeline_lasting_gap(const GArray *timeline, double *score);

#endif
