/* Adds one process to a report on growth: each of its heaps, and its RSS. */
#ifndef HEAPLEDGER_GROWTH_GROWTH_PROCESS_H
#define HEAPLEDGER_GROWTH_GROWTH_PROCESS_H

#include "growth/growth.h"

/* A growing process starts, or with a negative rate ends. */
typedef struct {
  uint64_t time;
  double bytes_per_second;
} RateStep;

#define GROWTH_RECORD_LONGER "Record a longer run of steady, repeated work."

/* Its length and its peak. */
void growth_note_run(Growth *growth, const Process *process, Point until);

/* Its sites, its trouble and its doubts. */
void growth_judge_process(Growth *growth, const GrowthOptions *options, const Process *process,
                          Point until);

#endif
