#include "tables/counters.h"

#include "analysis/classifier.h"
#include "base/order.h"

#include <math.h>

/* A track of a process that is being replayed. */
typedef struct Gauge Gauge;
struct Gauge {
  int64_t bytes;
  Gauge *parent; /* Of a category. Whatever moves this one moves that one too. */
  Series series;
  CounterTrack track;
};

typedef struct {
  Counters *counters;
  const Process *process;
  GPtrArray *gauges; /* Owns them all. */
  Gauge *live, *rss;
  Vector heaps, categories; /* Gauge *, by id. */
  GHashTable *programs;     /* Gauge *, by name. */
} Gauges;

static void clear_track(void *track) { g_array_unref(((CounterTrack *)track)->points); }

Counters *counters_new(Analysis *analysis, unsigned max_points) {
  Counters *counters = g_new(Counters, 1);
  *counters = (Counters){.tracks = g_array_new(FALSE, FALSE, sizeof(CounterTrack)),
                         .max_program_points = max_points,
                         .analysis = analysis,
                         .max_points = max_points,
                         .open = g_ptr_array_new()};
  g_array_set_clear_func(counters->tracks, clear_track);
  return counters;
}

void counters_free(Counters *counters) {
  g_array_unref(counters->tracks);
  g_ptr_array_unref(counters->open);
  g_free(counters);
}

static Gauge *add_gauge(Gauges *gauges, CounterKind kind, uint32_t subject, const char *name) {
  static const char *const prefixes[COUNTER_PROGRAM + 1] = {
      [COUNTER_HEAP] = "heap.", [COUNTER_CATEGORY] = "category."};
  g_autofree char *whole_name = g_strconcat(prefixes[kind] ?: "", name, NULL);
  Gauge *gauge = g_new0(Gauge, 1);
  gauge->track =
      (CounterTrack){.kind = kind,
                     .upid = gauges->process->upid,
                     .subject = subject,
                     .name = analysis_intern_name(gauges->counters->analysis, whole_name)};
  const Counters *counters = gauges->counters;
  series_init(&gauge->series,
              kind == COUNTER_PROGRAM ? counters->max_program_points : counters->max_points);
  g_ptr_array_add(gauges->gauges, gauge);
  return gauge;
}

static Gauge *heap_gauge(Gauges *gauges, HeapId heap) {
  Gauge **gauge = VECTOR_AT(&gauges->heaps, Gauge *, heap);
  if (G_UNLIKELY(!*gauge))
    *gauge = add_gauge(gauges, COUNTER_HEAP, heap,
                       analysis_heap(gauges->counters->analysis, heap)->name);
  return *gauge;
}

static Gauge *category_gauge(Gauges *gauges, CategoryId id) {
  Gauge *gauge = *VECTOR_AT(&gauges->categories, Gauge *, id);
  if (G_LIKELY(gauge)) return gauge;
  const Category *category = category_at(gauges->counters->analysis->categories, id);
  gauge = add_gauge(gauges, COUNTER_CATEGORY, id, category->path);
  gauge->parent = category->parent ? category_gauge(gauges, category->parent) : gauges->live;
  return *VECTOR_AT(&gauges->categories, Gauge *, id) = gauge;
}

static Gauge *program_gauge(Gauges *gauges, const char *name) {
  Gauge *gauge = g_hash_table_lookup(gauges->programs, name);
  if (gauge) return gauge;
  gauge = add_gauge(gauges, COUNTER_PROGRAM, 0, name);
  g_hash_table_insert(gauges->programs, (void *)gauge->track.name, gauge);
  return gauge;
}

static void move(Gauge *gauge, uint64_t time, uint64_t bytes) {
  for (; gauge; gauge = gauge->parent) {
    gauge->bytes = (int64_t)((uint64_t)gauge->bytes + bytes);
    series_add(&gauge->series, time, (double)gauge->bytes);
  }
}

static void move_category(Gauges *gauges, const Block *block, uint64_t bytes) {
  CategoryId category = categories_of(gauges->counters->analysis, block);
  move(category_gauge(gauges, category), gauges->process->time, bytes);
}

static void on_allocate(void *state, const Process *process, const Block *block) {
  move_category(state, block, block_amount(process, block).bytes);
}

static void on_release(void *state, const Process *process, const Block *block,
                       G_GNUC_UNUSED const Release *release) {
  move_category(state, block, -block_amount(process, block).bytes);
}

static void on_any_allocate(void *state, const Process *process, const Block *block) {
  move(heap_gauge(state, block->heap), process->time, block_amount(process, block).bytes);
}

static void on_any_release(void *state, const Process *process, const Block *block,
                           G_GNUC_UNUSED const Release *release) {
  move(heap_gauge(state, block->heap), process->time, -block_amount(process, block).bytes);
}

static void on_note(void *state, const Process *process, const Note *note) {
  Gauges *gauges = state;
  if (note->kind == NOTE_RSS)
    series_add(&gauges->rss->series, note->time, (double)process->rss.resident_bytes);
  else if (note->kind == NOTE_COUNTER && !isnan(note->value))
    series_add(&program_gauge(gauges, note->name)->series, note->time, note->value);
}

static void *on_begin(void *self, const Process *process, G_GNUC_UNUSED const Live *live) {
  Gauges *gauges = g_new(Gauges, 1);
  *gauges = (Gauges){.counters = self,
                     .process = process,
                     .gauges = g_ptr_array_new_with_free_func(g_free),
                     .programs = g_hash_table_new(g_str_hash, g_str_equal)};
  gauges->live = add_gauge(gauges, COUNTER_LIVE, 0, "live");
  gauges->rss = add_gauge(gauges, COUNTER_RSS, 0, "rss");
  move(gauges->live, process->time, 0);
  g_ptr_array_add(gauges->counters->open, gauges);
  return gauges;
}

/* The second observer shares the state that the first has just made. */
static void *on_second_begin(void *self, G_GNUC_UNUSED const Process *process,
                             G_GNUC_UNUSED const Live *live) {
  GPtrArray *open = ((Counters *)self)->open;
  return g_ptr_array_steal_index(open, open->len - 1);
}

static int compare_gauges(const void *first, const void *second) {
  const CounterTrack *a = &(*(Gauge *const *)first)->track;
  const CounterTrack *b = &(*(Gauge *const *)second)->track;
  if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
  return ORDER_OF(a->subject, b->subject);
}

static void on_end(void *state, const Process *process, G_GNUC_UNUSED const Live *live) {
  Gauges *gauges = state;
  move(gauges->live, process->time, 0);
  g_ptr_array_sort(gauges->gauges, compare_gauges);
  for (guint i = 0; i < gauges->gauges->len; i++) {
    Gauge *gauge = gauges->gauges->pdata[i];
    gauge->track.points = series_finish(&gauge->series);
    gauge->track.thinned = gauge->track.points->len < gauge->series.added;
    if (gauge->track.points->len)
      g_array_append_val(gauges->counters->tracks, gauge->track);
    else
      clear_track(&gauge->track);
  }
  g_ptr_array_unref(gauges->gauges);
  g_hash_table_unref(gauges->programs);
  vector_clear(&gauges->heaps);
  vector_clear(&gauges->categories);
  g_free(gauges);
}

void counters_observe(Counters *counters, Observer observers[static COUNTERS_OBSERVERS]) {
  observers[0] = (Observer){.self = counters,
                            .begin = on_begin,
                            .allocate = on_allocate,
                            .release = on_release,
                            .note = on_note};
  observers[1] = (Observer){.self = counters,
                            .unfiltered = true,
                            .begin = on_second_begin,
                            .allocate = on_any_allocate,
                            .release = on_any_release,
                            .end = on_end};
}
