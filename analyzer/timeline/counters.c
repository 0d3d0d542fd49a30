#include "timeline/counters.h"

#include "index/selection.h"

#include <math.h>

typedef struct {
  const char *name;
  Series series;
} ProgramCounter;

/* Those of one process. */
typedef struct {
  const SeriesKind *kind;
  GPtrArray *all;      /* ProgramCounter *, in order of first use. */
  GHashTable *by_name; /* Which is interned. */
} ProgramCounters;

struct Counters {
  Analysis *analysis;
  SeriesKind program_kind;
  ProgramCounters *programs; /* By Upid. */
};

Counters *counters_new(Analysis *analysis, unsigned most_values) {
  Counters counters = {analysis, SPAN_SERIES(most_values),
                       g_new0(ProgramCounters, analysis->processes->len)};
  return g_memdup2(&counters, sizeof counters);
}

void counters_free(Counters *counters) {
  for (Upid upid = 1; upid < counters->analysis->processes->len; upid++) {
    g_clear_pointer(&counters->programs[upid].all, g_ptr_array_unref);
    g_clear_pointer(&counters->programs[upid].by_name, g_hash_table_unref);
  }
  g_free(counters->programs);
  g_free(counters);
}

/* ---- The program's own ----------------------------------------------------------------------- */

static void free_program_counter(void *counter) {
  series_clear(&((ProgramCounter *)counter)->series);
  g_free(counter);
}

static Series *series_of(ProgramCounters *counters, const Note *note) {
  ProgramCounter *counter = g_hash_table_lookup(counters->by_name, note->name);
  if (counter) return &counter->series;
  counter = g_new(ProgramCounter, 1);
  *counter = (ProgramCounter){note->name, series_new(counters->kind, note->time)};
  g_ptr_array_add(counters->all, counter);
  g_hash_table_insert(counters->by_name, (void *)note->name, counter);
  return &counter->series;
}

/* Values of one time stay apart for as long as there is room. */
static void on_note(void *self, G_GNUC_UNUSED const ProcessState *state, const Note *note) {
  if (note->kind != NOTE_COUNTER || isnan(note->value)) return;
  Series *series = series_of(self, note);
  Reading reading = {note->time, note->value};
  if (series->span == series->kind->first_span)
    series_append(series, &(Span){.last = reading, .low = reading, .high = reading});
  else
    span_series_add(series, reading);
}

static Observer on_begin(void *self, const ProcessState *state) {
  Counters *counters = self;
  ProgramCounters *own = &counters->programs[state->process->upid];
  *own = (ProgramCounters){&counters->program_kind,
                           g_ptr_array_new_with_free_func(free_program_counter),
                           g_hash_table_new(NULL, NULL)};
  return (Observer){own, .note = on_note};
}

static bool has_counters(G_GNUC_UNUSED Analysis *analysis, const Process *process) {
  return process->figures.traits & HAS_COUNTERS;
}

Walker counters_walker(Counters *counters) {
  return (Walker){counters, on_begin, .wants = has_counters};
}

/* ---- Tracks ---------------------------------------------------------------------------------- */

static void clear_track(void *pointer) {
  CounterTrack *track = pointer;
  g_free(track->name);
  g_array_unref(track->readings);
}

static void add_track(GArray *tracks, CounterKind kind, const char *name, const Series *series) {
  static const char *const prefixes[COUNTER_PROGRAM + 1] = {
      [COUNTER_HEAP] = "heap.", [COUNTER_CATEGORY] = "category."};
  if (!series->rows->len && kind != COUNTER_LIVE) return;
  CounterTrack track = {kind, .name = g_strconcat(prefixes[kind] ?: "", name, NULL)};
  track.readings = span_series_readings(series, &track.thinned);
  g_array_append_val(tracks, track);
}

/* It runs from the process's start to its end. */
static void add_live_track(GArray *tracks, const Process *process, const Levels *levels) {
  add_track(tracks, COUNTER_LIVE, "live", &levels_at(levels, TOTAL_LEVEL)->series);
  GArray *readings = g_array_index(tracks, CounterTrack, tracks->len - 1).readings;
  Reading start = {process_start(process).time, 0};
  const Reading *first = readings->len ? &g_array_index(readings, Reading, 0) : NULL;
  if (!first || first->time != start.time || first->value != 0)
    g_array_prepend_val(readings, start);
  Reading last = g_array_index(readings, Reading, readings->len - 1);
  Reading end = {process->figures.now.time, last.value};
  if (last.time < end.time) g_array_append_val(readings, end);
}

static void add_level_tracks(GArray *tracks, const Analysis *analysis, const Levels *levels,
                             LevelKind kind) {
  for (uint32_t i = TOTAL_LEVEL; i < levels->all->len; i++) {
    const Level *level = levels_at(levels, i);
    if (level->kind != kind) continue;
    if (kind == LEVEL_HEAP)
      add_track(tracks, COUNTER_HEAP, analysis_heap(analysis, level->subject)->name,
                &level->series);
    else
      add_track(tracks, COUNTER_CATEGORY, category_at(analysis->categories, level->subject)->path,
                &level->series);
  }
}

static void add_heap_tracks(GArray *tracks, Analysis *analysis, const Process *process) {
  for (HeapId heap = HEAP_MALLOC; heap <= HEAP_MMAP; heap++) {
    g_autoptr(Levels) levels = index_heap_levels(analysis, process, heap_kind(heap));
    add_track(tracks, COUNTER_HEAP, analysis_heap(analysis, heap)->name,
              &levels_at(levels, TOTAL_LEVEL)->series);
  }
  g_autoptr(Levels) pools = index_heap_levels(analysis, process, ON_POOLS);
  add_level_tracks(tracks, analysis, pools, LEVEL_HEAP);
}

GArray *counters_tracks(const Counters *counters, const Process *process) {
  Analysis *analysis = counters->analysis;
  GArray *tracks = g_array_new(false, false, sizeof(CounterTrack));
  g_array_set_clear_func(tracks, clear_track);
  g_autoptr(Levels) levels = index_levels(analysis, process);
  g_auto(Series) resident = index_resident(analysis, process);
  add_live_track(tracks, process, levels);
  add_track(tracks, COUNTER_RSS, "rss", &resident);
  add_heap_tracks(tracks, analysis, process);
  add_level_tracks(tracks, analysis, levels, LEVEL_CATEGORY);
  const GPtrArray *own = counters->programs[process->upid].all;
  for (guint i = 0; own && i < own->len; i++) {
    const ProgramCounter *counter = own->pdata[i];
    add_track(tracks, COUNTER_PROGRAM, counter->name, &counter->series);
  }
  return tracks;
}
