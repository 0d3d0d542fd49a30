/* The time series of each process, as SQL and Perfetto show them. All come from the index but the
 * program's own counters, which a walk collects.
 *
 * Live bytes are those of the blocks that a process allocated itself. Every track keeps its true
 * peak and its final value, however it is thinned. */
#ifndef HEAPLEDGER_TIMELINE_COUNTERS_H
#define HEAPLEDGER_TIMELINE_COUNTERS_H

#include "index/levels.h"
#include "replay/walk.h"

typedef enum {
  COUNTER_LIVE,     /* "live": the blocks that pass the filter. Every process has one. */
  COUNTER_RSS,      /* "rss" */
  COUNTER_HEAP,     /* "heap.NAME": all the blocks of one heap, whatever the filter. */
  COUNTER_CATEGORY, /* "category.PATH": the filter's blocks in a category or below it. */
  COUNTER_PROGRAM,  /* From heapledger_counter(), under its own name. All others are in bytes. */
} CounterKind;

typedef struct {
  CounterKind kind;
  char *name;       /* Users' text. */
  GArray *readings; /* Reading. Never empty. */
  bool thinned;     /* Some values were left out. */
} CounterTrack;

typedef struct Counters Counters;

/* Each of the program's counters keeps all its values until there are more than `most_values`. */
Counters *counters_new(Analysis *analysis, unsigned most_values);
void counters_free(Counters *counters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counters, counters_free)

/* It wants only the processes that have counters of their own. */
Walker counters_walker(Counters *counters);

/* After that walk: CounterTrack, in order of kind. The caller frees the array. */
GArray *counters_tracks(const Counters *counters, const Process *process);

#endif
