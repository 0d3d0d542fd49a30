/* What the page holds only of its chosen processes: the timeline, the flame graphs, and the
 * categories. */
#ifndef HEAPLEDGER_HTML_DETAILS_H
#define HEAPLEDGER_HTML_DETAILS_H

#include "html/frame_table.h"
#include "leaks/leaks.h"

/* Writes the member "details". `chosen` has Process *, with the one that deserves most room first.
 */
void details_write(View *view, FrameTable *frames, const GPtrArray *chosen, const Leaks *leaks);

#endif
