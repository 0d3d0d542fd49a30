/* The time series of a recording, as a plain result for SQL, exports and pages.
 *
 *   g_autoptr(Counters) counters = counters_new(analysis, COUNTERS_USUAL_POINTS);
 *   Observer observers[COUNTERS_OBSERVERS + yours];
 *   counters_observe(counters, observers);
 *   replay(analysis, observers, G_N_ELEMENTS(observers), NULL);
 *
 * Live bytes are those of the blocks that a process allocated itself. Every track keeps its true
 * peak and its final value, however few points it is allowed. */
#ifndef HEAPLEDGER_TABLES_COUNTERS_H
#define HEAPLEDGER_TABLES_COUNTERS_H

#include "index/series.h"
#include "replay/replay.h"

typedef enum {
  COUNTER_LIVE,     /* "live": the blocks that pass the filter. Every process has one. */
  COUNTER_RSS,      /* "rss" */
  COUNTER_HEAP,     /* "heap.NAME": all the blocks of one heap, whatever the filter. */
  COUNTER_CATEGORY, /* "category.PATH": the filter's blocks in a category or below it. */
  COUNTER_PROGRAM,  /* From heapledger_counter(), under its own name. All others are in bytes. */
} CounterKind;

typedef struct {
  CounterKind kind;
  Upid upid;
  uint32_t subject; /* A HeapId or a CategoryId, or 0. */
  const char *name; /* Users' text. Lives as long as the analysis. */
  GArray *points;   /* Point. Never empty. */
  bool thinned;     /* Some values were left out. */
} CounterTrack;

typedef struct {
  GArray *tracks; /* CounterTrack. Those of a process are together, by kind and subject. */
  unsigned max_program_points; /* For COUNTER_PROGRAM. It may be raised before the replay. */

  /* Private. */
  Analysis *analysis;
  unsigned max_points;
  GPtrArray *open;
} Counters;

enum { COUNTERS_USUAL_POINTS = 3072, COUNTERS_OBSERVERS = 2 };

/* `max_points` is for each track. */
Counters *counters_new(Analysis *analysis, unsigned max_points);
void counters_free(Counters *counters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counters, counters_free)

/* The observers that fill in `tracks`, in one replay. */
void counters_observe(Counters *counters, Observer observers[static COUNTERS_OBSERVERS]);

#endif
