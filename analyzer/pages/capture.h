/* The heap at one moment, waiting for the RSS sample that follows it. */
#ifndef HEAPLEDGER_PAGES_CAPTURE_H
#define HEAPLEDGER_PAGES_CAPTURE_H

#include "pages/timeline.h"

typedef struct {
  bool pending;
  GapPoint point;
  Claims claims;
  RssSample before;
  uint64_t live_bytes, peak_resident_bytes;
} Capture;

Capture capture_now(PageTally *tally, const Process *process, uint64_t outside_bytes);

/* Estimates the point's RSS, and so its ledger. With `sampled`, the process has just had a sample;
 * without, RSS is taken not to have changed since the last. */
GapPoint capture_resolve(Capture *capture, const Process *process, bool sampled);

#endif
