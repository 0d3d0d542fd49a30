#include "html/timeline.h"

#include "analysis/classifier.h"
#include "base/each.h"
#include "base/order.h"
#include "view/view.h"

#include <string.h>

enum {
  MAX_LAYERS = 8,          /* Of categories: as many as the page has colours for. */
  CLOCK_TICK_NS = 4000000, /* Events happen within about this long of their recorded time. */
};

/* A level, less the layers that lie inside it. Layer 0 is the total's, and so holds the rest. */
typedef struct {
  const Level *level;
  size_t parent;
  guint spans_read;
} Layer;

typedef struct {
  uint64_t time;
  uint64_t brief_high; /* A high just before it that no sample shows, or 0. */
  int64_t bytes[MAX_LAYERS + 1];
} Sample;

typedef struct {
  Analysis *analysis;
  const PageMoments *moments;
  Layer layers[MAX_LAYERS + 1];
  size_t layer_count;
  GArray *samples;        /* Sample */
  GArray *moment_samples; /* guint: the index of the sample of each moment so far. */
  Sample at_moment;       /* At the latest of those. */
  uint64_t highest_shown; /* Since the latest span ended. */
} Timeline;

/* ---- Layers ---------------------------------------------------------------------------------- */

/* A category peaks no lower than its descendants, so it comes before them. */
static int higher_peak_first(const void *left, const void *right, void *tree) {
  const Level *a = *(const Level *const *)left, *b = *(const Level *const *)right;
  return ORDER_OF(b->peak_bytes, a->peak_bytes)
             ?: strcmp(category_at(tree, a->subject)->path, category_at(tree, b->subject)->path);
}

/* That of the nearest category at or above it that has one. */
static size_t layer_of(const Timeline *timeline, CategoryId category) {
  for (; category; category = category_at(timeline->analysis->categories, category)->parent)
    for (size_t i = 1; i < timeline->layer_count; i++)
      if (timeline->layers[i].level->subject == category) return i;
  return 0;
}

static void choose_layers(Timeline *timeline, const Levels *levels) {
  CategoryTree *tree = timeline->analysis->categories;
  g_autoptr(GPtrArray) ranked = g_ptr_array_new();
  for (uint32_t i = TOTAL_LEVEL; i < levels->all->len; i++)
    if (levels_at(levels, i)->kind == LEVEL_CATEGORY) g_ptr_array_add(ranked, levels_at(levels, i));
  g_ptr_array_sort_with_data(ranked, higher_peak_first, tree);
  timeline->layers[timeline->layer_count++].level = levels_at(levels, TOTAL_LEVEL);
  for (guint i = 0; i < MIN(ranked->len, MAX_LAYERS); i++) {
    const Level *level = ranked->pdata[i];
    size_t parent = layer_of(timeline, level->subject);
    timeline->layers[timeline->layer_count++] = (Layer){level, .parent = parent};
  }
}

/* ---- Samples --------------------------------------------------------------------------------- */

static void add_sample(Timeline *timeline, Sample sample) {
  uint64_t total = 0;
  for (size_t i = 0; i < timeline->layer_count; i++) total += sample.bytes[i];
  timeline->highest_shown = MAX(timeline->highest_shown, total);
  if (sample.brief_high <= timeline->highest_shown) sample.brief_high = 0;
  g_array_append_val(timeline->samples, sample);
}

static void add_moments_until(Timeline *timeline, uint64_t time) {
  const PageMoments *moments = timeline->moments;
  for (const LiveStep *step = moments->steps + timeline->moment_samples->len;
       step < moments->steps + moments->count && step->point.time <= time; step++) {
    for (guint i = 0; i < step->changes->len; i++) {
      LiveChange change = g_array_index(step->changes, LiveChange, i);
      const Bin *bin = &tally_row(moments->bins, change.row)->bin;
      timeline->at_moment.bytes[layer_of(timeline, category_of(timeline->analysis, bin))] +=
          change.bytes;
    }
    timeline->at_moment.time = step->point.time;
    g_array_append_val(timeline->moment_samples, timeline->samples->len);
    add_sample(timeline, timeline->at_moment);
  }
}

/* The next of the layer's spans, if it lies before `limit`. */
static const Span *next_span(const Layer *layer, uint64_t limit) {
  const GArray *spans = layer->level->series.rows;
  if (layer->spans_read == spans->len) return NULL;
  const Span *span = &g_array_index(spans, Span, layer->spans_read);
  return span->last.time < limit ? span : NULL;
}

/* `limit` must be an edge of every layer's spans. */
static Sample read_until(Timeline *timeline, uint64_t limit) {
  Sample sample = {0};
  for (size_t i = 0; i < timeline->layer_count; i++) {
    Layer *layer = &timeline->layers[i];
    for (const Span *span; (span = next_span(layer, limit)); layer->spans_read++) {
      sample.time = MAX(sample.time, span->last.time);
      sample.brief_high = MAX(sample.brief_high, (uint64_t)span->high.value);
    }
    if (!layer->spans_read) continue;
    const GArray *spans = layer->level->series.rows;
    int64_t bytes = (int64_t)g_array_index(spans, Span, layer->spans_read - 1).last.value;
    sample.bytes[i] += bytes;
    if (i) sample.bytes[layer->parent] -= bytes;
  }
  return sample;
}

static void take_samples(Timeline *timeline) {
  uint64_t width = 1, origin = process_start(timeline->moments->process).time;
  for (size_t i = 0; i < timeline->layer_count; i++)
    width = MAX(width, timeline->layers[i].level->series.span);
  uint64_t ramp = MAX(width, CLOCK_TICK_NS);
  Sample last = {.time = origin};
  add_sample(timeline, last);
  for (const Span *span; (span = next_span(timeline->layers, UINT64_MAX));) {
    uint64_t start = span->last.time - (span->last.time - origin) % width;
    /* After a quiet spell, a second sample draws the heap as flat. */
    bool was_quiet = start > last.time + 2 * ramp;
    if (was_quiet) add_moments_until(timeline, last.time = start - ramp);
    if (was_quiet) add_sample(timeline, last);
    last = read_until(timeline, MAX(start + width, span->last.time + 1));
    add_moments_until(timeline, last.time);
    add_sample(timeline, last);
    last.brief_high = timeline->highest_shown = 0;
    for (size_t i = 0; i < timeline->layer_count; i++) timeline->highest_shown += last.bytes[i];
  }
  add_moments_until(timeline, UINT64_MAX);
}

/* ---- JSON ------------------------------------------------------------------------------------ */

#define FOR_EACH_SAMPLE(sample, timeline) FOR_EACH_IN(const Sample, sample, (timeline)->samples)

static bool lies_within(const Timeline *timeline, size_t layer, size_t outer) {
  while (layer && layer != outer) layer = timeline->layers[layer].parent;
  return layer == outer;
}

/* A category's own total, where other layers are parts of it. */
static void write_deep_values(const Timeline *timeline, size_t layer, JsonOut *out) {
  bool has_parts = false;
  for (size_t i = 1; layer && i < timeline->layer_count; i++)
    has_parts |= timeline->layers[i].parent == layer;
  if (!has_parts) return;
  json_out_array(out, "deep_values");
  FOR_EACH_SAMPLE(sample, timeline) {
    int64_t bytes = 0;
    for (size_t i = 1; i < timeline->layer_count; i++)
      if (lies_within(timeline, i, layer)) bytes += sample->bytes[i];
    json_out_signed(out, NULL, bytes);
  }
  json_out_close(out);
}

/* Writes nothing for a layer that is always empty. */
static void write_layer(const Timeline *timeline, size_t layer, JsonOut *out) {
  bool is_used = false;
  FOR_EACH_SAMPLE(sample, timeline) is_used |= sample->bytes[layer] != 0;
  if (!is_used) return;
  CategoryId id = timeline->layers[layer].level->subject;
  json_out_object(out, NULL);
  json_out_string(out, "path", id ? category_at(timeline->analysis->categories, id)->path : NULL);
  json_out_array(out, "values");
  FOR_EACH_SAMPLE(sample, timeline) json_out_signed(out, NULL, sample->bytes[layer]);
  json_out_close(out);
  write_deep_values(timeline, layer, out);
  json_out_close(out);
}

static void write_samples(const Timeline *timeline, JsonOut *out) {
  json_out_array(out, "times");
  FOR_EACH_SAMPLE(sample, timeline)
  json_out_unsigned(out, NULL, analysis_elapsed(timeline->analysis, sample->time));
  json_out_close(out);
  json_out_array(out, "brief_highs");
  FOR_EACH_SAMPLE(sample, timeline) json_out_unsigned(out, NULL, sample->brief_high);
  json_out_close(out);
  json_out_array(out, "categories");
  for (size_t layer = 1; layer < timeline->layer_count; layer++) write_layer(timeline, layer, out);
  write_layer(timeline, 0, out);
  json_out_close(out);
}

static void write_resident(const Analysis *analysis, const GArray *readings, JsonOut *out) {
  json_out_array(out, "resident");
  for (guint i = 0; i < readings->len; i++) {
    Reading reading = g_array_index(readings, Reading, i);
    json_out_array(out, NULL);
    json_out_unsigned(out, NULL, analysis_elapsed(analysis, reading.time));
    json_out_unsigned(out, NULL, (uint64_t)reading.value);
    json_out_close(out);
  }
  json_out_close(out);
}

static uint64_t value_at(const GArray *readings, uint64_t time) {
  guint count = readings->len;
  while (count && g_array_index(readings, Reading, count - 1).time > time) count--;
  return count ? (uint64_t)g_array_index(readings, Reading, count - 1).value : 0;
}

static void write_moments(const Timeline *timeline, const GArray *resident, JsonOut *out) {
  const PageMoments *moments = timeline->moments;
  json_out_array(out, "moments");
  for (size_t i = 0; i < moments->count; i++) {
    const LiveStep *step = &moments->steps[i];
    json_out_object(out, NULL);
    page_moment_write_name(&moments->names[i], out);
    json_out_unsigned(out, "sample", g_array_index(timeline->moment_samples, guint, i));
    json_out_unsigned(out, "time", analysis_elapsed(timeline->analysis, step->point.time));
    view_json_amount(out, step->live);
    json_out_unsigned(out, "resident_bytes", value_at(resident, step->point.time));
    json_out_close(out);
  }
  json_out_close(out);
  json_out_unsigned(out, "omitted_moments", moments->omitted);
  json_out_unsigned(out, "omitted_highs", moments->omitted_highs);
}

void timeline_write(Analysis *analysis, const PageMoments *moments, JsonOut *out) {
  g_autoptr(Levels) levels = index_levels(analysis, moments->process);
  g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));
  g_autoptr(GArray) places = g_array_new(false, false, sizeof(guint));
  Timeline timeline = {analysis, moments, .samples = samples, .moment_samples = places};
  choose_layers(&timeline, levels);
  take_samples(&timeline);

  g_auto(Series) series = index_resident(analysis, moments->process);
  g_autoptr(GArray) resident = span_series_readings(&series, NULL);
  json_out_object(out, "timeline");
  write_samples(&timeline, out);
  write_resident(analysis, resident, out);
  json_out_close(out);
  write_moments(&timeline, resident, out);
}
