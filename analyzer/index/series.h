/* A value over time, in a bounded number of points.
 *
 * Time is cut into equal spans, at first of 1 ns, which double whenever there are too many. Each
 * span keeps its lowest, highest and last value with their own times, so thinning never loses a
 * peak or the final value, and never invents a point. */
#ifndef HEAPLEDGER_INDEX_SERIES_H
#define HEAPLEDGER_INDEX_SERIES_H

#include <glib.h>
#include <stdint.h>

/* The value holds from `time` until the next point. */
typedef struct {
  uint64_t time; /* On CLOCK_BOOTTIME. */
  double value;
} Point;

typedef struct {
  Point low, high, last;
  gboolean low_is_later; /* Than `high`. Their times may be equal. */
} SeriesSpan;

typedef struct {
  uint64_t added; /* How many values. */

  /* Private. */
  SeriesSpan open;
  uint64_t open_end; /* 0 while there is no value yet. */
  uint64_t origin;
  unsigned span_log2, max_spans;
  GArray *closed; /* SeriesSpan */
} Series;

void series_init(Series *series, unsigned max_points);
void series_open_span(Series *series, Point point);

/* Times must not fall. */
static inline void series_add(Series *series, uint64_t time, double value) {
  SeriesSpan *span = &series->open;
  Point point = {time, value};
  series->added++;
  if (G_UNLIKELY(time >= series->open_end)) {
    series_open_span(series, point);
    return;
  }
  span->last = point;
  if (value > span->high.value) {
    span->high = point;
    span->low_is_later = FALSE;
  } else if (value < span->low.value) {
    span->low = point;
    span->low_is_later = TRUE;
  }
}

/* Ends the series, and returns its points (Point) in order. Several may have one time. */
GArray *series_finish(Series *series);

#endif
