#include "html/timeline.h"

/* As many as the page has colours for. The layer after them holds the rest. */
enum { MAX_LAYERS = 8 };

typedef struct {
  uint64_t elapsed, highest;
} TimelineSample;

typedef struct {
  unsigned sample;
  CategoryId category;
  int64_t bytes;
} CategoryChange;

typedef struct {
  CategoryId category;
  int64_t live, size;
} Candidate;

void timeline_init(Timeline *timeline) {
  *timeline = (Timeline){.samples = g_array_new(false, false, sizeof(TimelineSample)),
                         .changes = g_array_new(false, false, sizeof(CategoryChange))};
}

void timeline_clear(Timeline *timeline) {
  g_array_unref(timeline->samples);
  g_array_unref(timeline->changes);
  vector_clear(&timeline->pending);
}

unsigned timeline_sample(Timeline *timeline, const Analysis *analysis, uint64_t time) {
  unsigned index = timeline->samples->len;
  for (guint id = 0; id < analysis->categories->all->len; id++) {
    int64_t *pending = VECTOR_AT(&timeline->pending, int64_t, id);
    CategoryChange change = {index, id, *pending};
    if (*pending) g_array_append_val(timeline->changes, change);
    *pending = 0;
  }
  TimelineSample sample = {analysis_elapsed(analysis, time), timeline->highest};
  g_array_append_val(timeline->samples, sample);
  timeline->highest = 0;
  return index;
}

static CategoryChange change_at(const Timeline *timeline, guint index) {
  return g_array_index(timeline->changes, CategoryChange, index);
}

static int compare_candidates(const void *left, const void *right) {
  const Candidate *a = left, *b = right;
  if (a->size != b->size) return a->size > b->size ? -1 : 1;
  return a->category - b->category;
}

/* Every category, largest first. Its size includes its descendants', so it comes before them. */
static Candidate *rank_categories(const Timeline *timeline, const CategoryTree *tree) {
  Candidate *candidates = g_new0(Candidate, tree->all->len);
  for (guint i = 0; i < timeline->changes->len; i++) {
    Candidate *candidate = &candidates[change_at(timeline, i).category];
    candidate->live += change_at(timeline, i).bytes;
    candidate->size = MAX(candidate->size, candidate->live);
  }
  for (CategoryId id = tree->all->len - 1; id != NO_CATEGORY; id--) {
    CategoryId parent = category_at(tree, id)->parent;
    candidates[id].category = id;
    if (parent) candidates[parent].size += candidates[id].size;
  }
  qsort(candidates, tree->all->len, sizeof *candidates, compare_candidates);
  return candidates;
}

/* For each category, the nearest one at or above it that has a layer, or NO_CATEGORY. */
static CategoryId *assign_layers(const CategoryTree *tree, const Candidate *layers, size_t count) {
  CategoryId *layer_of = g_new0(CategoryId, tree->all->len);
  for (size_t i = 0; i < count; i++) layer_of[layers[i].category] = layers[i].category;
  for (guint id = 1; id < tree->all->len; id++)
    if (!layer_of[id]) layer_of[id] = layer_of[category_at(tree, id)->parent];
  return layer_of;
}

/* Writes nothing for a layer that is always empty. */
static void write_layer(const Timeline *timeline, const CategoryTree *tree,
                        const CategoryId *layer_of, CategoryId layer, JsonOut *out) {
  g_autofree int64_t *steps = g_new0(int64_t, timeline->samples->len);
  bool used = false;
  for (guint i = 0; i < timeline->changes->len; i++) {
    CategoryChange change = change_at(timeline, i);
    if (layer_of[change.category] != layer) continue;
    steps[change.sample] += change.bytes;
    used = true;
  }
  if (!used) return;
  json_out_object(out, NULL);
  json_out_string(out, "path", layer ? category_at(tree, layer)->path : NULL);
  json_out_array(out, "values");
  int64_t bytes = 0;
  for (guint i = 0; i < timeline->samples->len; i++) json_out_signed(out, NULL, bytes += steps[i]);
  json_out_close(out);
  json_out_close(out);
}

static void write_layers(const Timeline *timeline, const CategoryTree *tree, JsonOut *out) {
  g_autofree Candidate *ranked = rank_categories(timeline, tree);
  size_t count = 0;
  while (count < MAX_LAYERS && ranked[count].size > 0) count++;
  g_autofree CategoryId *layer_of = assign_layers(tree, ranked, count);
  json_out_array(out, "categories");
  for (size_t i = 0; i < count; i++) write_layer(timeline, tree, layer_of, ranked[i].category, out);
  write_layer(timeline, tree, layer_of, NO_CATEGORY, out);
  json_out_close(out);
}

static void write_samples(const GArray *samples, JsonOut *out) {
  json_out_array(out, "times");
  for (guint i = 0; i < samples->len; i++)
    json_out_unsigned(out, NULL, g_array_index(samples, TimelineSample, i).elapsed);
  json_out_close(out);
  json_out_array(out, "highest");
  for (guint i = 0; i < samples->len; i++)
    json_out_unsigned(out, NULL, g_array_index(samples, TimelineSample, i).highest);
  json_out_close(out);
}

static void write_resident(const Analysis *analysis, const GArray *samples, JsonOut *out) {
  json_out_array(out, "resident");
  for (guint i = 0; i < samples->len; i++) {
    const RssSample *sample = &g_array_index(samples, RssSample, i);
    json_out_array(out, NULL);
    json_out_unsigned(out, NULL, analysis_elapsed(analysis, sample->time));
    json_out_unsigned(out, NULL, sample->resident_bytes);
    json_out_close(out);
  }
  json_out_close(out);
}

void timeline_write(const Timeline *timeline, const Analysis *analysis, const Process *process,
                    JsonOut *out) {
  json_out_object(out, "timeline");
  write_samples(timeline->samples, out);
  write_layers(timeline, analysis->categories, out);
  write_resident(analysis, process->rss_samples, out);
  json_out_close(out);
}
