/* The sites whose live bytes keep growing, whether or not they are reachable or freed at exit.
 *
 *   g_autoptr(Growth) growth = growth_new(analysis);
 *   Observer observer = growth_observer(growth, NULL);
 *   replay(analysis, &observer, 1, NULL);           // With any other observers.
 *   growth_rank(growth, limit);                     // Then read growth->sites. */
#ifndef HEAPLEDGER_GROWTH_GROWTH_H
#define HEAPLEDGER_GROWTH_GROWTH_H

#include "replay/replay.h"
#include "replay/stack_rows.h"
#include "view/view.h"

enum { GROWTH_CURVE_POINTS = 32, GROWTH_WHOLE_HEAP_PART = 100 };

/* More about a site, whose `amount` is what it grew by. */
typedef struct {
  uint64_t start_time, end_time; /* Of the growth, on CLOCK_BOOTTIME. */
  double bytes_per_second;       /* 0 if it took less than a tick of the clock. */
  double bytes_per_allocation;   /* For each allocation that its process made meanwhile. */
  uint64_t reached_bytes;        /* Its floor at `end_time`. */
  uint64_t live_bytes;           /* At the end. Little or nothing if it was freed on the way out. */
  uint32_t stacks;               /* Over 1 if many grew together: the site shows the heaviest. */
  bool scattered;                /* Those do not all allocate on one line. */
  uint64_t curve[GROWTH_CURVE_POINTS]; /* Its floor, evenly over the busy part of the run. */
} GrowthDetail;

typedef struct {
  SiteList sites;
  double bytes_per_second; /* Of all sites, shown or not. */
  uint64_t longest_run;    /* The nanoseconds that the longest process was watched for. */

  /* Set it before the replay to skip the search, which is most of the cost, in a process whose heap
   * as a whole does not grow by its peak RSS over GROWTH_WHOLE_HEAP_PART. */
  bool only_if_whole_heap_grows;
  uint64_t largest_peak; /* The most bytes that one process had live. */

  /* Private. */
  Analysis *analysis;
  uint64_t longest_life;
  GArray *details;
  StackRows shifts;
} Growth;

Growth *growth_new(Analysis *analysis);
void growth_free(Growth *growth);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Growth, growth_free)

/* For one replay. It judges each process up to `until`, or to its end if that is NULL. */
Observer growth_observer(Growth *growth, const Moment *until);

/* Sets `sites` to the `limit` that grew most, or to all for 0. */
void growth_rank(Growth *growth, size_t limit);

GrowthDetail growth_detail(const Growth *growth, const Site *site);

/* Whether some site grows, but all of them together by next to nothing beside the heap. */
bool growth_is_slight(const Growth *growth);

/* ---- Views (growth_view.c) ------------------------------------------------------------------ */

/* "1.50 MiB/s", or per minute or hour where that reads better. */
ShortText format_growth_rate(double bytes_per_second);

/* One sentence: does memory keep growing, and how fast? The caller frees it. */
char *growth_finding(const Growth *growth);

void growth_print(const Growth *growth, View *view);

/* Writes the report's members into the open JSON object. */
void growth_write_json(const Growth *growth, View *view);

#endif
