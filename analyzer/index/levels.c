#include "index/levels.h"

/* ---- Spans ----------------------------------------------------------------------------------- */

static DEFINE_SHAPE(reading_shape, Reading, 16, SAVED(time), SAVED(value));

static DEFINE_SHAPE(span_shape, Span, 56, SAVED_AS(last, reading_shape),
                    SAVED_AS(low, reading_shape), SAVED_AS(high, reading_shape),
                    SAVED(low_is_later), SAVED(thinned));

static void confine(Reading *reading) {
  reading->value = reading->value > 0 ? MIN(reading->value, (double)(INT64_MAX / 2)) : 0;
}

void span_series_archive(Series *series, Archive *archive) {
  series_archive(series, span_shape(), archive);
  for (guint i = 0; archive->loading && i < series->rows->len; i++) {
    Span *span = &g_array_index(series->rows, Span, i);
    confine(&span->last);
    confine(&span->low);
    confine(&span->high);
  }
}

static bool same_reading(Reading a, Reading b) { return a.time == b.time && a.value == b.value; }

static bool has_reading(const Span *span, Reading reading) {
  return same_reading(reading, span->low) || same_reading(reading, span->high) ||
         same_reading(reading, span->last);
}

static bool has_readings(const Span *span, const Span *part) {
  return has_reading(span, part->low) && has_reading(span, part->high) &&
         has_reading(span, part->last);
}

void span_merge(void *kept_span, const void *later_span) {
  Span *span = kept_span;
  const Span earlier = *span, *later = later_span;
  bool lower = later->low.value < span->low.value;
  bool higher = later->high.value > span->high.value;
  if (lower) span->low = later->low;
  if (higher) span->high = later->high;
  if (lower || higher) span->low_is_later = lower && (!higher || later->low_is_later);
  span->last = later->last;
  span->thinned = span->thinned || later->thinned || !has_readings(span, &earlier) ||
                  !has_readings(span, later);
}

Series span_series_new(const Process *process) {
  static const SeriesKind usual = SPAN_SERIES(USUAL_SPANS);
  return series_new(&usual, process->image->header.start_time);
}

void span_series_add(Series *series, Reading reading) {
  series_add(series, &(Span){.last = reading, .low = reading, .high = reading});
}

static void add_reading(GArray *readings, Reading reading) {
  if (!readings->len || !same_reading(g_array_index(readings, Reading, readings->len - 1), reading))
    g_array_append_val(readings, reading);
}

GArray *span_series_readings(const Series *series, bool *thinned) {
  GArray *readings = g_array_new(false, false, sizeof(Reading));
  for (guint i = 0; i < series->rows->len; i++) {
    const Span *span = &g_array_index(series->rows, Span, i);
    add_reading(readings, span->low_is_later ? span->high : span->low);
    add_reading(readings, span->low_is_later ? span->low : span->high);
    add_reading(readings, span->last);
    if (thinned && span->thinned) *thinned = true;
  }
  return readings;
}

/* ---- Levels ---------------------------------------------------------------------------------- */

static void clear_level(void *level) { series_clear(&((Level *)level)->series); }

static void *key_of(LevelKind kind, uint64_t subject) {
  return GSIZE_TO_POINTER(subject << 2 | kind);
}

static uint32_t add_level(Levels *levels, LevelKind kind, uint64_t subject, uint32_t parent) {
  Level level = {.low = 1,
                 .parent = parent,
                 .kind = kind,
                 .subject = subject,
                 .peak_point = process_start(levels->process),
                 .series = span_series_new(levels->process)};
  uint32_t index = g_array_append_val(levels->all, level)->len - 1;
  g_hash_table_insert(levels->by_subject, key_of(kind, subject), GUINT_TO_POINTER(index));
  return index;
}

static uint32_t find_level(const Levels *levels, LevelKind kind, uint64_t subject) {
  return GPOINTER_TO_UINT(g_hash_table_lookup(levels->by_subject, key_of(kind, subject)));
}

Levels *levels_new(const Process *process) {
  Levels *levels = g_new(Levels, 1);
  *levels = (Levels){g_array_new(false, true, sizeof(Level)), process, g_hash_table_new(NULL, NULL),
                     g_array_new(false, false, sizeof(uint32_t))};
  g_array_set_clear_func(levels->all, clear_level);
  g_array_set_size(levels->all, TOTAL_LEVEL);
  add_level(levels, LEVEL_TOTAL, 0, NO_LEVEL);
  return levels;
}

void levels_free(Levels *levels) {
  g_array_unref(levels->all);
  g_hash_table_unref(levels->by_subject);
  g_array_unref(levels->moved);
  g_free(levels);
}

uint32_t levels_of_heap(Levels *levels, HeapId heap) {
  return find_level(levels, LEVEL_HEAP, heap) ?: add_level(levels, LEVEL_HEAP, heap, NO_LEVEL);
}

uint32_t levels_of_category(Levels *levels, const CategoryTree *tree, CategoryId category) {
  if (category == NO_CATEGORY) return TOTAL_LEVEL;
  return find_level(levels, LEVEL_CATEGORY, category)
             ?: add_level(levels, LEVEL_CATEGORY, category,
                          levels_of_category(levels, tree, category_at(tree, category)->parent));
}

/* A level that has not moved has its low above its high. */
void levels_swing(Levels *levels, uint32_t index, const Swing *swing, const Point *at_high) {
  for (Level *level; index; index = level->parent) {
    level = levels_at(levels, index);
    uint64_t before = level->bytes;
    int64_t high = (int64_t)(before + swing->high), low = (int64_t)(before + swing->low);
    if (level->high < level->low) {
      level->low = level->high = high;
      g_array_append_val(levels->moved, index);
    }
    level->bytes = (int64_t)(before + swing->net);
    level->high = MAX(level->high, high);
    level->low = MIN(level->low, low);
    if (high <= (int64_t)level->peak_bytes) continue;
    level->peak_bytes = high;
    level->peak_point = *at_high;
  }
}

/* Within one tick of the clock, the end that is nearer to the last value is taken to be the later.
 */
void levels_read(Levels *levels, uint64_t time) {
  for (guint i = 0; i < levels->moved->len; i++) {
    Level *level = levels_at(levels, g_array_index(levels->moved, uint32_t, i));
    double last = level->bytes, low = level->low, high = level->high;
    series_add(
        &level->series,
        &(Span){{time, last}, {time, low}, {time, high}, last - low < high - last, low != high});
    level->high = 0;
    level->low = 1;
  }
  g_array_set_size(levels->moved, 0);
}

static bool is_sound(const Level *level, uint32_t index, const Analysis *analysis) {
  if (level->parent >= index) return false;
  if (level->kind == LEVEL_HEAP)
    return level->subject < analysis->heaps->len && analysis_heap(analysis, level->subject);
  if (level->kind == LEVEL_CATEGORY)
    return level->subject && level->subject < analysis->categories->all->len;
  return index == TOTAL_LEVEL;
}

static DEFINE_SHAPE(level_shape, Level, 80 + sizeof(Series), SAVED(bytes), SAVED(high), SAVED(low),
                    SAVED(parent), SAVED(kind), SAVED(subject), SAVED(peak_bytes),
                    SAVED_AS(peak_point, point_shape));

void levels_archive(Levels *levels, const Analysis *analysis, Archive *archive) {
  uint32_t count = archive_count(archive, levels->all->len);
  for (uint32_t index = TOTAL_LEVEL; index < count; index++) {
    Level level = archive->loading ? (Level){0} : *levels_at(levels, index);
    archive_shaped(archive, &level, level_shape());
    if (!archive_require(archive, is_sound(&level, index, analysis))) return;
    if (index == levels->all->len) add_level(levels, level.kind, level.subject, level.parent);
    level.series = levels_at(levels, index)->series;
    span_series_archive(&level.series, archive);
    *levels_at(levels, index) = level;
    if (archive->loading && level.low <= level.high) g_array_append_val(levels->moved, index);
  }
}
