/* The live bytes of one process by category. All categories are sampled at the same instants, so
 * that they stack to the true total, which series thinned one by one would not. */
#ifndef HEAPLEDGER_HTML_TIMELINE_H
#define HEAPLEDGER_HTML_TIMELINE_H

#include "analysis/analysis.h"
#include "base/json_out.h"

typedef struct {
  GArray *samples;  /* TimelineSample */
  GArray *changes;  /* CategoryChange */
  Vector pending;   /* int64_t by CategoryId: the change since the last sample. */
  uint64_t highest; /* Since the last sample. */
} Timeline;

void timeline_init(Timeline *timeline);
void timeline_clear(Timeline *timeline);

/* `live_bytes` is the total after the change. */
static inline void timeline_change(Timeline *timeline, CategoryId category, int64_t bytes,
                                   uint64_t live_bytes) {
  *VECTOR_AT(&timeline->pending, int64_t, category) += bytes;
  timeline->highest = MAX(timeline->highest, live_bytes);
}

/* Returns the sample's index. */
unsigned timeline_sample(Timeline *timeline, const Analysis *analysis, uint64_t time);

/* Writes the member "timeline", with the largest categories as layers and one for all others. */
void timeline_write(const Timeline *timeline, const Analysis *analysis, const Process *process,
                    JsonOut *out);

#endif
