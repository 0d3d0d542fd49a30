/* Writes an object for each chosen process as its replay ends: its timeline, scopes, moments, flame
 * graphs and largest sites. */
#ifndef HEAPLEDGER_HTML_PROFILER_H
#define HEAPLEDGER_HTML_PROFILER_H

#include "html/frame_table.h"
#include "leaks/leaks.h"

typedef struct Profiler Profiler;

enum { PROFILER_OBSERVERS = 4 };

/* `chosen` has Process *, with the one that deserves most room first. They and `leaks` must have
 * been through an earlier replay. */
Profiler *profiler_new(View *view, FrameTable *frames, const GPtrArray *chosen, const Leaks *leaks);
void profiler_free(Profiler *profiler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profiler, profiler_free)

/* They must stay in this order, and replay only the chosen processes. */
void profiler_observe(Profiler *profiler, Observer observers[static PROFILER_OBSERVERS]);

#endif
