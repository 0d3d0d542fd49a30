/* Live bytes over time, as a whole and by heap and category, with the exact peak of each. */
#ifndef HEAPLEDGER_INDEX_LEVELS_H
#define HEAPLEDGER_INDEX_LEVELS_H

#include "analysis/analysis.h"
#include "base/series.h"

/* The value holds from `time`, on CLOCK_BOOTTIME, until the next reading. */
typedef struct {
  uint64_t time;
  double value;
} Reading;

/* A row of a Series. It keeps its lowest, highest and last value with their own times, so thinning
 * never loses a peak or the final value, and never invents a reading. */
typedef struct {
  Reading last, low, high;
  uint32_t low_is_later; /* Than `high`. Their times may be equal. */
  uint32_t thinned;      /* It stands for other values too. */
} Span;

enum { USUAL_SPANS = 1024 };
#define SPAN_SERIES(most_spans)                                                                    \
  { sizeof(Span), most_spans, 1, span_merge }
/* Of one that counts bytes. What is loaded can be cast to an integer. */
void span_series_archive(Series *series, Archive *archive);
void span_merge(void *kept, const void *later);
/* Of USUAL_SPANS. Those of one process share their spans' edges, so that they can be stacked. */
Series span_series_new(const Process *process);
void span_series_add(Series *series, Reading reading);

/* Its readings (Reading), in order. Several may have one time. The caller frees them. Unless it is
 * NULL, `thinned` is set if values were left out. */
GArray *span_series_readings(const Series *series, bool *thinned);

typedef enum { LEVEL_TOTAL, LEVEL_HEAP, LEVEL_CATEGORY } LevelKind;

typedef struct {
  /* Private. */
  int64_t bytes;
  int64_t high, low; /* Since the clock last moved. */
  uint32_t parent;   /* Whatever moves this one moves that one too. */

  uint32_t kind;    /* LevelKind */
  uint64_t subject; /* A HeapId, or a CategoryId with all below it, or 0. */
  uint64_t peak_bytes;
  Point peak_point;
  Series series; /* Span */
} Level;

enum { NO_LEVEL = 0, TOTAL_LEVEL = 1 };

typedef struct {
  GArray *all; /* Level. Element NO_LEVEL is not used. */

  /* Private. */
  const Process *process;
  GHashTable *by_subject;
  GArray *moved; /* uint32_t */
} Levels;

Levels *levels_new(const Process *process);
void levels_free(Levels *levels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Levels, levels_free)

static inline Level *levels_at(const Levels *levels, uint32_t index) {
  return &g_array_index(levels->all, Level, index);
}

/* ---- For the index --------------------------------------------------------------------------- */

/* Each is added if it is new. A category's moves its ancestors' and the total. */
uint32_t levels_of_heap(Levels *levels, HeapId heap);
uint32_t levels_of_category(Levels *levels, const CategoryTree *tree, CategoryId category);

/* What some events did to a level, against where it stood before them. */
typedef struct {
  int64_t net;
  int64_t high, low; /* After any of them. */
} Swing;

void levels_swing(Levels *levels, uint32_t index, const Swing *swing, const Point *at_high);

/* Call it before the clock moves on from `time`, and at the end. */
void levels_read(Levels *levels, uint64_t time);

void levels_archive(Levels *levels, const Analysis *analysis, Archive *archive);

#endif
