/* Decides whether one series of levels keeps growing. See docs/growth-method.md. */
#ifndef HEAPLEDGER_GROWTH_TREND_H
#define HEAPLEDGER_GROWTH_TREND_H

#include "index/windows.h"

enum { TREND_PARTS = 8 }; /* The test compares this many floors. */
/* Of the run: start-up may take its first, teardown its last. */
#define TREND_MARGIN 0.25

typedef enum {
  TREND_STEADY, /* With evidence: it was watched for long enough, and has settled. */
  TREND_GROWING,
  /* The others say why one cannot tell. */
  TREND_FEW_WINDOWS,
  TREND_FEW_SAMPLES,
  TREND_UNSETTLED,
  TREND_TOO_SHORT, /* These take more than a series to see: growth_search() gives them. */
  TREND_IN_PHASES,
  TREND_FELL_IDLE,
  TREND_OFFSET,
  TREND_GIVEN_BACK,  /* It grew, but most of that was freed before the process shut down. */
  TREND_MAY_REPLACE, /* It grows, but blocks from before the recording may be going unseen. */
  TREND_VERDICTS,
} TrendVerdict;

typedef struct {
  size_t count;                /* Up to MAX_WINDOWS. */
  const double *progress;      /* When each window began and the last ended, from 0 upwards. */
  uint64_t floor[MAX_WINDOWS]; /* The fewest bytes that were live in each window. */
  bool may_tear_down;          /* The process exited, so a fall at the end is its cleaning up. */
  uint64_t min_bytes;          /* A smaller gain is steady. */
  uint64_t block_bytes;        /* The size of the units that come and go, or 0 if not known. */
  bool is_mixed;            /* It sums up unlike things, whose blocks may come and go in batches. */
  uint64_t sample_interval; /* 0 if the levels are exact. */
} FloorSeries;

typedef struct {
  TrendVerdict verdict;
  /* The rest is zero unless it grows. */
  size_t from, to;      /* The windows between which it did. */
  uint64_t bytes;       /* Without one-off loads. */
  uint64_t even_bytes;  /* Those that it gained at its usual pace, with no break up to the end. */
  uint64_t block_bytes; /* As in the series. */

  uint64_t unsettled_bytes; /* Of TREND_UNSETTLED: how far it ended above the middle of the run. */
} Trend;

Trend trend_judge(const FloorSeries *series);
/* The same if it grows, and otherwise zeros, which are no evidence that it is steady. */
Trend trend_of_growth(const FloorSeries *series);

/* How far two estimates of that many bytes may differ by sampling alone. */
uint64_t trend_sampling_error(uint64_t sample_interval, uint64_t bytes);

/* Why one cannot tell, as a clause. NULL for TREND_STEADY and TREND_GROWING. */
const char *trend_doubt(TrendVerdict verdict);

#endif
