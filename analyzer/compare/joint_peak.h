/* The most that several processes held at one time. */
#ifndef HEAPLEDGER_COMPARE_JOINT_PEAK_H
#define HEAPLEDGER_COMPARE_JOINT_PEAK_H

#include "index/selection.h"

typedef struct {
  Amount amount;
  GArray *holders; /* Arrival: each process that held some of it, and where it then was. */
} JointPeak;

/* Each process counts from its start to its arrival (Arrival). Processes share only a clock, so
 * the moment is exact to a tick of that. */
JointPeak joint_peak_find(Analysis *analysis, const GArray *arrivals);

static inline void joint_peak_clear(JointPeak *peak) { g_array_unref(peak->holders); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JointPeak, joint_peak_clear)

#endif
