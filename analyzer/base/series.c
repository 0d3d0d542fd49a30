#include "base/series.h"

#include <string.h>

Series series_new(const SeriesKind *kind, uint64_t origin) {
  return (Series){kind, g_array_new(false, false, kind->row_bytes), origin, kind->first_span, 0};
}

void series_clear(Series *series) { g_clear_pointer(&series->rows, g_array_unref); }

static void *row_at(const Series *series, guint index) {
  return series->rows->data + (size_t)index * series->kind->row_bytes;
}

static uint64_t time_of(const void *row) { return *(const uint64_t *)row; }

static uint64_t span_number(const Series *series, const void *row) {
  return (time_of(row) - series->origin) / series->span;
}

static void double_spans(Series *series) {
  guint last = 0;
  series->span *= 2;
  for (guint i = 1; i < series->rows->len; i++) {
    const void *row = row_at(series, i);
    if (span_number(series, row) == span_number(series, row_at(series, last)))
      series->kind->merge(row_at(series, last), row);
    else
      memmove(row_at(series, ++last), row, series->kind->row_bytes);
  }
  g_array_set_size(series->rows, last + 1);
}

void series_append(Series *series, const void *row) {
  while (series->rows->len >= series->kind->most_rows && series->span <= INT64_MAX)
    double_spans(series);
  g_array_append_vals(series->rows, row, 1);
  series->span_end = series->origin + (span_number(series, row) + 1) * series->span;
}

void series_add(Series *series, const void *row) {
  if (time_of(row) < series->span_end)
    series->kind->merge(row_at(series, series->rows->len - 1), row);
  else
    series_append(series, row);
}

void series_archive(Series *series, const SavedShape *row, Archive *archive) {
  ARCHIVE(archive, series->origin);
  ARCHIVE(archive, series->span);
  ARCHIVE(archive, series->span_end);
  archive_shaped_array(archive, series->rows, row);
  archive_require(archive, series->span && (series->rows->len || !series->span_end));
}
