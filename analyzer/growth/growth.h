/* The sites whose live bytes keep growing, whether or not they are reachable or freed at exit. */
#ifndef HEAPLEDGER_GROWTH_GROWTH_H
#define HEAPLEDGER_GROWTH_GROWTH_H

#include "growth/climb.h"
#include "index/selection.h"
#include "status/status.h"

enum { GROWTH_CURVE_POINTS = 32, GROWTH_WHOLE_HEAP_PART = 100 };

/* A short job grows until it is done, and so does a server that is starting. */
#define GROWTH_SHORTEST_RUN NS_PER_SECOND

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
  uint32_t first_member, end_member;   /* Private: its stacks, in Growth.members. */
} GrowthDetail;

/* Growth that no scan has judged, and the process with the most. */
typedef struct {
  uint64_t bytes, most;
  const Process *process;
} Unjudged;

typedef struct {
  SiteList sites;
  Evidence evidence;
  uint64_t grown_bytes;    /* Of all sites, shown or not. A pool and its backing count once. */
  double bytes_per_second; /* Likewise, but the most of processes that ran at one time. */
  bool took_turns;         /* Not all that grew ran at one time, as after a restart. */
  uint64_t longest_run;    /* The nanoseconds that the longest process was watched for. */
  uint64_t largest_peak;   /* The most bytes that one process had live on one heap. */
  Climb climb;             /* The largest rise of RSS that no site explains. */

  Unjudged beside_malloc; /* Mappings, pools and unexplained RSS. */
  Unjudged before_exec;   /* The blocks of images that ended by exec, which makes no scan. */

  /* Private. */
  Analysis *analysis;
  bool only_roots;
  GArray *details;
  GArray *rates;   /* RateStep, as in growth_process.h. */
  GArray *members; /* StackId */
  GArray *held;    /* See growth_holders.h. */
} Growth;

typedef struct {
  const Moment *until; /* Each process is judged up to it, or to its end if it is NULL. */
  size_t limit;        /* How many sites to rank, or 0 for all. */
  bool only_unjudged;  /* Skips the processes that could add nothing to the Unjudged figures. */
  bool only_roots;     /* No holder's fields will be shown, so it follows no types. */
} GrowthOptions;

/* It judges every heap, and RSS, unless a filter is set. Fails if no process reaches `until`. */
Growth *growth_find(Analysis *analysis, const GrowthOptions *options, GError **error);
void growth_free(Growth *growth);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Growth, growth_free)

GrowthDetail growth_detail(const Growth *growth, const Site *site);

/* ---- Views (growth_view.c) ------------------------------------------------------------------ */

/* "1.50 MiB/s", or per minute or hour where that reads better. */
ShortText format_growth_rate(double bytes_per_second);

/* One sentence: does memory keep growing, and how fast? The caller frees it. */
char *growth_finding(const Growth *growth);

void growth_print(const Growth *growth, View *view);

/* Writes the report's members into the open JSON object. */
void growth_write_json(const Growth *growth, View *view);

#endif
