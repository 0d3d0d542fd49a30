#include "index/series.h"

enum { POINTS_PER_SPAN = 3, MIN_SPANS = 4, MAX_SPAN_LOG2 = 63 };

void series_init(Series *series, unsigned max_points) {
  *series = (Series){.max_spans = MAX(max_points / POINTS_PER_SPAN, MIN_SPANS),
                     .closed = g_array_new(FALSE, FALSE, sizeof(SeriesSpan))};
}

static uint64_t span_number(const Series *series, uint64_t time) {
  return (time - series->origin) >> series->span_log2;
}

static void absorb(SeriesSpan *span, const SeriesSpan *later) {
  gboolean lower = later->low.value < span->low.value;
  gboolean higher = later->high.value > span->high.value;
  if (lower) span->low = later->low;
  if (higher) span->high = later->high;
  if (lower || higher) span->low_is_later = lower && (!higher || later->low_is_later);
  span->last = later->last;
}

static void double_spans(Series *series) {
  SeriesSpan *spans = &g_array_index(series->closed, SeriesSpan, 0);
  guint last = 0;
  series->span_log2++;
  for (guint i = 1; i < series->closed->len; i++) {
    if (span_number(series, spans[i].last.time) == span_number(series, spans[last].last.time))
      absorb(&spans[last], &spans[i]);
    else
      spans[++last] = spans[i];
  }
  g_array_set_size(series->closed, last + 1);
}

static void close_span(Series *series) {
  if (series->open_end) g_array_append_val(series->closed, series->open);
}

void series_open_span(Series *series, Point point) {
  if (!series->open_end) series->origin = point.time;
  close_span(series);
  while (series->closed->len >= series->max_spans && series->span_log2 < MAX_SPAN_LOG2)
    double_spans(series);
  series->open = (SeriesSpan){.low = point, .high = point, .last = point};
  uint64_t end = series->origin + ((span_number(series, point.time) + 1) << series->span_log2);
  series->open_end = end > point.time ? end : UINT64_MAX;
}

static void add_point(GArray *points, Point point) {
  const Point *last = points->len ? &g_array_index(points, Point, points->len - 1) : NULL;
  if (!last || last->time != point.time || last->value != point.value)
    g_array_append_val(points, point);
}

GArray *series_finish(Series *series) {
  GArray *points = g_array_new(FALSE, FALSE, sizeof(Point));
  close_span(series);
  for (guint i = 0; i < series->closed->len; i++) {
    const SeriesSpan *span = &g_array_index(series->closed, SeriesSpan, i);
    add_point(points, span->low_is_later ? span->high : span->low);
    add_point(points, span->low_is_later ? span->low : span->high);
    add_point(points, span->last);
  }
  g_clear_pointer(&series->closed, g_array_unref);
  return points;
}
