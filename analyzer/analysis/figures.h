/* What a process has done up to some point of its life. */
#ifndef HEAPLEDGER_ANALYSIS_FIGURES_H
#define HEAPLEDGER_ANALYSIS_FIGURES_H

#include "analysis/ids.h"
#include "analysis/stats.h"

/* An exact place in the life of one process, to which a replay can return. */
typedef struct {
  uint64_t step;     /* Records read. See read/events.h. */
  uint64_t position; /* Allocations and releases so far. See replay/block.h. */
  uint64_t time;     /* On CLOCK_BOOTTIME. */
  uint32_t scans;    /* How many lie behind it. */
  uint32_t ended;    /* Whether the process's end does. */
} Point;

static inline bool point_precedes(Point a, Point b) {
  return a.step != b.step     ? a.step < b.step
         : a.scans != b.scans ? a.scans < b.scans
                              : a.ended < b.ended;
}

/* Whether all the records and events before `a` lie before `b` too. A scan takes no step, but it
 * may find blocks, which are events. */
static inline bool point_is_covered(Point a, Point b) {
  return a.step != b.step ? a.step < b.step : a.position <= b.position;
}

static inline bool points_hold_the_same(Point a, Point b) {
  return a.step == b.step && a.position == b.position;
}

/* What was live when its bytes were first at their highest. */
typedef struct {
  Amount amount;
  Point point;
} Peak;

/* Of the blocks that the process allocated itself: what it inherited is its ancestor's. */
typedef struct {
  Amount allocated, live;
  uint64_t frees, temporary;
  Peak peak;
} Totals;

/* Blocks that a scan found are no allocations. */
static inline bool totals_have_any(const Totals *totals) {
  return totals->allocated.blocks || totals->peak.amount.blocks;
}

typedef struct {
  uint64_t position;
  uint64_t resident_bytes, file_bytes;
  uint64_t malloc_bytes; /* Live then, with what was inherited. */
} RssSample;

/* Why events may be missing. */
typedef enum {
  MISSING_DAMAGED = 1,
  MISSING_END = 2, /* Still running, stopped early, or cut. */
  MISSING_PAUSED = 4,
  MISSING_UNSEEN = 8,    /* An obstacle, a library that bypasses the hooks, or dropped events. */
  MISSING_RELATIVE = 16, /* A program that it started or became has no trace. */
} Missing;

typedef enum {
  USES_SLACK = 1,     /* It may keep data in a block past the size that it asked for. */
  HEAP_UNKNOWN = 2,   /* It was forked, and what it inherited is not in the recording. */
  HAS_BLIND_SPOT = 4, /* Blocks were allocated unseen, so a free may match none. */
  NESTS_POOLS = 8,    /* A block of a pool backs another pool. */
  HAS_SCOPES = 16,
  HAS_COUNTERS = 32,
  DISABLES_CHECKS = 64,       /* Some blocks may have BLOCK_IGNORED. */
  JOINED_LATE = 1 << 12,      /* It or an ancestor by fork had a heap before the recording began. */
  OLD_HEAP_UNKNOWN = 1 << 13, /* No scan has yet found all the blocks of that heap. */
  MATCHES_LAST_SCAN = 1 << 14, /* Its blocks were just those that the latest scan found in use. */
} Traits;

/* None of them depends on the filter: for that, see index/selection.h. */
typedef struct {
  Point now;
  Totals totals[HEAP_KINDS];
  uint64_t inherited_bytes[HEAP_KINDS]; /* Still live. */
  RssSample rss;                        /* The latest, or zeros. */
  uint64_t peak_resident_bytes;
  uint64_t stats[STAT_COUNT];
  BinId first_bin, bin_limit; /* Its own lie between these. The second is set at the end. */
  uint32_t missing;           /* Missing */
  uint32_t traits;            /* Traits */
} Figures;

/* With what was inherited. */
static inline uint64_t figures_live_bytes(const Figures *figures, HeapKind kind) {
  return figures->totals[kind].live.bytes + figures->inherited_bytes[kind];
}

const SavedShape *amount_shape(void), *bin_shape(void), *point_shape(void), *peak_shape(void),
    *rss_sample_shape(void), *figures_shape(void);

#endif
