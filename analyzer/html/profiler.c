#include "html/profiler.h"

#include "html/history.h"
#include "html/long_scopes.h"

enum {
  FLAME_FRAMES = 16000, /* For each flame graph of the first process. The Nth gets an Nth. */
  SCOPES = 3000,        /* Likewise. */
  PEAK_SITES = 8,
};

typedef struct {
  const Process *process;
  Foresight foresight;
  unsigned rank; /* From 1. */
  History *history;
  LongScopes scopes;
  SiteList peak_sites;
} Subject;

struct Profiler {
  View *view;
  FrameTable *frames;
  const Leaks *leaks;
  GHashTable *subjects; /* Subject, by Process *. */
  StackRows rows;
  SiteTally *tally;
  Slices *slices;
};

static Subject *subject_of(const Profiler *profiler, const Process *process) {
  return g_hash_table_lookup(profiler->subjects, process);
}

static void add_site(void *self, const Process *process, StackId stack, const SiteTotals *totals) {
  Subject *subject = subject_of(self, process);
  site_list_add_amount(&subject->peak_sites, process, stack, totals->peak);
  for (int measure = 0; measure < PROFILE_LOST; measure++)
    history_add_measure(subject->history, measure, stack,
                        measure_weight(measure, measure_amount(measure, totals)));
}

static void add_slice(void *self, const Process *process, const Slice *slice) {
  long_scopes_add(&subject_of(self, process)->scopes, process, slice);
}

static void add_lost(const Subject *subject, const GPtrArray *leak_rows) {
  for (guint i = 0; i < leak_rows->len; i++) {
    const LeakRow *row = leak_rows->pdata[i];
    bool lost = row->verdict == VERDICT_LOST || row->verdict == VERDICT_INDIRECT;
    if (lost && row->process == subject->process)
      history_add_measure(subject->history, PROFILE_LOST, row->stack, row->amount.bytes);
  }
}

static void write_subject(const Profiler *profiler, Subject *subject) {
  const Analysis *analysis = profiler->view->analysis;
  const History *history = subject->history;
  JsonOut *out = &profiler->view->json;
  json_out_object(out, NULL);
  json_out_unsigned(out, "upid", subject->process->upid);
  timeline_write(&history->timeline, analysis, subject->process, out);
  long_scopes_write(&subject->scopes, analysis, out);
  json_out_unsigned(out, "omitted_moments", history->omitted_moments);
  profile_write(history->profile, analysis->code->stacks, FLAME_FRAMES / subject->rank,
                profiler->frames, out);
  site_list_rank(&subject->peak_sites, analysis->code, PEAK_SITES);
  view_json_sites(profiler->view, "peak_sites", &subject->peak_sites);
  json_out_close(out);
}

static void *on_begin(void *self, const Process *process, G_GNUC_UNUSED const Live *live) {
  Profiler *profiler = self;
  Subject *subject = subject_of(profiler, process);
  long_scopes_init(&subject->scopes, SCOPES / subject->rank);
  subject->history =
      history_new(profiler->view->analysis, process, subject->foresight, &profiler->rows);
  return subject->history;
}

static void on_end(void *self, const Process *process, G_GNUC_UNUSED const Live *live) {
  Profiler *profiler = self;
  Subject *subject = subject_of(profiler, process);
  add_lost(subject, profiler->leaks->rows);
  write_subject(profiler, subject);
  history_free(subject->history);
  long_scopes_clear(&subject->scopes);
  site_list_clear(&subject->peak_sites);
}

void profiler_observe(Profiler *profiler, Observer observers[static PROFILER_OBSERVERS]) {
  observers[0] = history_observer();
  observers[0].self = profiler;
  observers[0].begin = on_begin;
  observers[1] = site_tally_observer(profiler->tally);
  observers[2] = slices_observer(profiler->slices);
  observers[3] = (Observer){.self = profiler, .end = on_end};
}

Profiler *profiler_new(View *view, FrameTable *frames, const GPtrArray *chosen,
                       const Leaks *leaks) {
  Profiler *profiler = g_new(Profiler, 1);
  *profiler = (Profiler){.view = view,
                         .frames = frames,
                         .leaks = leaks,
                         .subjects = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         .tally = site_tally_new(add_site, profiler),
                         .slices = slices_new(view->analysis, add_slice, profiler)};
  history_rows_init(&profiler->rows);
  for (guint i = 0; i < chosen->len; i++) {
    Process *process = chosen->pdata[i];
    Subject subject = {.process = process,
                       .foresight = {process->time, process->totals.peak_position},
                       .rank = i + 1};
    g_hash_table_insert(profiler->subjects, process, g_memdup2(&subject, sizeof subject));
  }
  return profiler;
}

void profiler_free(Profiler *profiler) {
  g_hash_table_unref(profiler->subjects);
  stack_rows_clear(&profiler->rows);
  site_tally_free(profiler->tally);
  slices_free(profiler->slices);
  g_free(profiler);
}
