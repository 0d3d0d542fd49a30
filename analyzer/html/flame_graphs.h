/* The flame graphs of one process: what each call counts for, by every measure and at each moment.
 */
#ifndef HEAPLEDGER_HTML_FLAME_GRAPHS_H
#define HEAPLEDGER_HTML_FLAME_GRAPHS_H

#include "html/frame_table.h"
#include "html/moments.h"
#include "leaks/leaks.h"

/* Writes the members "top_down" and "bottom_up". Each tree has at most `max_frames` frames, and
 * what it leaves out is in leaves with no frame, so every total is exact. If there are such leaves,
 * it writes "terms" too. */
void flame_graphs_write(const PageMoments *moments, const Leaks *leaks, size_t max_frames,
                        FrameTable *frames, JsonOut *out);

#endif
