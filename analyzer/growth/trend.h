/* Decides whether a series of levels keeps growing. docs/growth.md describes the method. */
#ifndef HEAPLEDGER_GROWTH_TREND_H
#define HEAPLEDGER_GROWTH_TREND_H

#include "index/windows.h"

enum { TREND_MIN_STEPS = 4 };

typedef struct {
  size_t count;                /* From 1 to MAX_WINDOWS. */
  const double *progress;      /* When each window began and the last ended, from 0 upwards. */
  uint64_t floor[MAX_WINDOWS]; /* The fewest bytes that were live in each window. */
  bool may_tear_down;          /* The process exited, so a fall at the end is its cleaning up. */
} FloorSeries;

/* The windows between which the floor grew. */
typedef struct {
  size_t from, to;
} Trend;

/* False unless it grew by `min_bytes` or more, and was still growing at the end. */
bool trend_find(const FloorSeries *series, uint64_t min_bytes, Trend *trend);

/* The bytes that it took after start-up and never gave back, whether or not that is a trend. */
uint64_t trend_lasting_gain(const FloorSeries *series);

#endif
