/* The live bytes of one process by category, and its RSS. All categories are sampled at the same
 * instants, so that they stack to the true total, and each moment is one of those instants. */
#ifndef HEAPLEDGER_HTML_TIMELINE_H
#define HEAPLEDGER_HTML_TIMELINE_H

#include "base/json_out.h"
#include "html/moments.h"

/* Writes the members "timeline", with the largest categories as layers and one for all others, and
 * "moments" and "omitted_moments". */
void timeline_write(Analysis *analysis, const PageMoments *moments, JsonOut *out);

#endif
