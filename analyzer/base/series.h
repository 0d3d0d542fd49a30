/* Rows over time, in a bounded number.
 *
 * Time is cut into equal spans, which double whenever there are too many rows. The rows that then
 * share a span are merged, in a way that each kind of row chooses so as to keep what matters. */
#ifndef HEAPLEDGER_BASE_SERIES_H
#define HEAPLEDGER_BASE_SERIES_H

#include "base/archive.h"

typedef struct {
  unsigned row_bytes; /* A row begins with its time, as a uint64_t. */
  unsigned most_rows;
  uint64_t first_span;
  void (*merge)(void *kept, const void *later);
} SeriesKind;

typedef struct {
  const SeriesKind *kind;
  GArray *rows;
  uint64_t origin, span;
  uint64_t span_end; /* Of the last row. */
} Series;

/* Spans are counted from `origin`, before which no row lies. */
Series series_new(const SeriesKind *kind, uint64_t origin);
void series_clear(Series *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, series_clear)

/* Times must not fall. The row is merged into the last one if they share a span. */
void series_add(Series *series, const void *row);
/* The same, but the row stays apart until the spans double. */
void series_append(Series *series, const void *row);

void series_archive(Series *series, const SavedShape *row, Archive *archive);

#endif
