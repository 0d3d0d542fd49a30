#include "html/flame_graphs.h"

#include "html/flame_boxes.h"
#include "html/flame_terms.h"

/* There is every Measure, and then the bytes that were lost. */
enum { MEASURE_LOST = MEASURE_TEMPORARY + 1, FLAME_MEASURES };

/* All moments together decide as much of what is kept as this many measures. */
enum { MOMENTS_WEIGHT = 2 };

/* For each frame of a tree there may be a term, and one in so many has its sum at every moment. */
enum { TERMS_FOR_EACH_TIMED_ONE = 12 };

static const char *const DIRECTION_NAMES[CALL_DIRECTIONS] = {"top_down", "bottom_up"};

typedef struct {
  StackId stack;
  double weight;
} WeightedStack;

/* Values are listed by bin, as LiveChange. */
typedef struct {
  const PageMoments *moments;
  GArray *measures[FLAME_MEASURES];
  GArray *highest;         /* The most that each bin held at any of the moments. */
  double *weights;         /* By bin. */
  GArray *stacks;          /* WeightedStack: those that have some value. */
  uint32_t *stack_of;      /* By bin: its index in that. */
  CallTree *calls, *boxes; /* In the direction that is being written. */
} Flames;

static LiveChange value_at(const GArray *values, guint index) {
  return g_array_index(values, LiveChange, index);
}

static void add_value(GArray *values, const PageMoments *moments, BinId bin, uint64_t value) {
  LiveChange added = {bin - moments->process->figures.first_bin, (int64_t)value};
  if (value && added.row < moments->bins->len) g_array_append_val(values, added);
}

static void measure(Flames *flames, const Leaks *leaks) {
  const PageMoments *moments = flames->moments;
  const Process *process = moments->process;
  g_autoptr(GArray) peak =
      index_measure(leaks->analysis, process, process->figures.now, MEASURE_PEAK);
  g_autoptr(GArray) all = index_tally(leaks->analysis, process, process->figures.now);
  for (int i = 0; i < FLAME_MEASURES; i++)
    flames->measures[i] = g_array_new(false, false, sizeof(LiveChange));
  for (Measure by = 0; by <= MEASURE_TEMPORARY; by++) {
    const GArray *rows = by == MEASURE_PEAK ? peak : all;
    FOR_EACH_ROW(row, rows)
      add_value(flames->measures[by], moments, row->id,
                measure_weight(by, measure_amount(by, &row->counts)));
  }
  FOR_EACH_LEAKED_ROW(row, leaks)
    if (row->process == process)
      add_value(flames->measures[MEASURE_LOST], moments, row->group, row->amount.bytes);
}

/* ---- What matters --------------------------------------------------------------------------- */

static GArray *highest_live(const PageMoments *moments) {
  GArray *highest = g_array_new(false, true, sizeof(LiveChange));
  g_array_set_size(highest, moments->bins->len);
  g_autofree int64_t *live = g_new0(int64_t, moments->bins->len);
  for (const LiveStep *step = moments->steps; step < moments->steps + moments->count; step++) {
    for (guint i = 0; i < step->changes->len; i++) {
      LiveChange change = value_at(step->changes, i);
      LiveChange *most = &g_array_index(highest, LiveChange, change.row);
      live[change.row] += change.bytes;
      *most = (LiveChange){change.row, MAX(most->bytes, live[change.row])};
    }
  }
  return highest;
}

static void add_shares(double *weights, const GArray *values, double scale) {
  double total = 0;
  for (guint i = 0; i < values->len; i++) total += (double)value_at(values, i).bytes;
  for (guint i = 0; i < values->len && total > 0; i++)
    weights[value_at(values, i).row] += scale * (double)value_at(values, i).bytes / total;
}

/* A stack weighs the sum of its shares, so a few lost bytes are kept beside a huge peak. */
static void weigh_stacks(Flames *flames) {
  const GArray *bins = flames->moments->bins;
  double *weights = flames->weights;
  add_shares(weights, flames->highest, MOMENTS_WEIGHT);
  for (int i = 0; i < FLAME_MEASURES; i++) add_shares(weights, flames->measures[i], 1);

  g_auto(Vector) places = {0}; /* uint32_t, by StackId: one more than its index. */
  for (guint row = 0; row < bins->len; row++) {
    if (weights[row] <= 0) continue;
    WeightedStack added = {.stack = tally_row(bins, row)->bin.stack};
    uint32_t *place = VECTOR_AT(&places, uint32_t, added.stack);
    if (!*place) *place = g_array_append_val(flames->stacks, added)->len;
    flames->stack_of[row] = *place - 1;
    g_array_index(flames->stacks, WeightedStack, *place - 1).weight += weights[row];
  }
}

/* ---- JSON ----------------------------------------------------------------------------------- */

/* Writes [box, sum, box, sum, ...] for the boxes whose own sum is not 0. */
static void write_sums(const Flames *flames, const GArray *values, JsonOut *out, const char *key) {
  guint count = flames->boxes->nodes->len;
  g_autofree int64_t *sums = g_new0(int64_t, count);
  for (guint i = 0; i < values->len; i++) {
    CallNodeId end = flames->calls->ends[flames->stack_of[value_at(values, i).row]];
    sums[flames->boxes->ends[end]] += value_at(values, i).bytes;
  }
  page_write_sums(sums, count, out, key);
}

static const char *name_of_measure(int measure) {
  return measure == MEASURE_LOST ? "lost" : measure_name(measure);
}

static void write_values(const Flames *flames, JsonOut *out) {
  json_out_object(out, "measures");
  for (int i = 0; i < FLAME_MEASURES; i++)
    write_sums(flames, flames->measures[i], out, name_of_measure(i));
  json_out_close(out);
  json_out_array(out, "changes");
  for (size_t i = 0; i < flames->moments->count; i++)
    write_sums(flames, flames->moments->steps[i].changes, out, NULL);
  json_out_close(out);
}

static void write_and_free(TermSums list, JsonOut *out, const char *key) {
  page_write_sums(list.sums, list.count, out, key);
  g_free(list.sums);
}

static void write_terms(const Flames *flames, Code *code, size_t most, FrameTable *frames,
                        JsonOut *out) {
  enum { HIGHEST = FLAME_MEASURES, FIRST_MOMENT };
  const PageMoments *moments = flames->moments;
  g_autoptr(FlameTerms) terms = flame_terms_new(code, moments->bins, flames->weights, most);
  size_t timed = most / TERMS_FOR_EACH_TIMED_ONE, count = FIRST_MOMENT + moments->count;
  g_autofree TermSums *lists = g_new(TermSums, count);
  for (int i = 0; i < FLAME_MEASURES; i++)
    lists[i] = (TermSums){flames->measures[i], .count = most};
  lists[HIGHEST] = (TermSums){flames->highest, .count = most};
  for (size_t i = FIRST_MOMENT; i < count; i++)
    lists[i] = (TermSums){moments->steps[i - FIRST_MOMENT].changes, .count = timed};
  flame_terms_add_up(terms, lists, count);

  json_out_object(out, "terms");
  flame_terms_write_names(terms, frames, out);
  json_out_object(out, "measures");
  for (int i = 0; i < FLAME_MEASURES; i++) write_and_free(lists[i], out, name_of_measure(i));
  json_out_close(out);
  write_and_free(lists[HIGHEST], out, "highest");
  json_out_unsigned(out, "timed", timed);
  json_out_array(out, "changes");
  for (size_t i = FIRST_MOMENT; i < count; i++) write_and_free(lists[i], out, NULL);
  json_out_close(out);
  json_out_close(out);
}

static bool is_pruned(const CallTree *tree) {
  for (CallNodeId id = 1; id < tree->nodes->len; id++)
    if (call_tree_node(tree, id).frame == NO_CALL) return true;
  return false;
}

void flame_graphs_write(const PageMoments *moments, const Leaks *leaks, size_t max_frames,
                        FrameTable *frames, JsonOut *out) {
  g_autoptr(GArray) stacks = g_array_new(false, false, sizeof(WeightedStack));
  g_autofree uint32_t *stack_of = g_new0(uint32_t, moments->bins->len);
  g_autoptr(GArray) highest = highest_live(moments);
  g_autofree double *weights = g_new0(double, moments->bins->len);
  bool needs_terms = false;
  Flames flames = {moments, .highest = highest, .weights = weights, .stacks = stacks,
                   .stack_of = stack_of};
  measure(&flames, leaks);
  weigh_stacks(&flames);
  Code *code = leaks->analysis->code;
  for (CallDirection direction = 0; direction < CALL_DIRECTIONS; direction++) {
    g_autoptr(CallTree) calls = flames.calls = call_tree_new();
    for (guint i = 0; i < stacks->len; i++) {
      WeightedStack added = g_array_index(stacks, WeightedStack, i);
      call_tree_add_stack(calls, code->stacks, added.stack, direction, added.weight);
    }
    call_tree_grow(calls, max_frames, 0);
    needs_terms |= is_pruned(calls);
    json_out_object(out, DIRECTION_NAMES[direction]);
    g_autoptr(CallTree) boxes = flame_boxes_write(calls, direction, code, frames, out);
    flames.boxes = boxes;
    write_values(&flames, out);
    json_out_close(out);
  }
  if (needs_terms) write_terms(&flames, code, max_frames, frames, out);
  for (int i = 0; i < FLAME_MEASURES; i++) g_array_unref(flames.measures[i]);
}
