#include "accounting/snapshots.h"

#include "accounting/accounting.h"

/* A snapshot visits every live block, and a program may set millions of marks. */
enum { MAX_MARK_SNAPSHOTS = 32, FREE_BLOCK_VISITS = 1000 * 1000 };

typedef struct {
  MemorySnapshots *snapshots;
  const Live *live;
  uint64_t last_time;
  uint64_t marks, block_visits;
  bool scanned_at_exit;
  Residence at_exit;
} Watch;

static void take(Watch *watch, const Process *process, const Moment *moment, uint64_t time,
                 const Residence *residence) {
  MemorySnapshots *snapshots = watch->snapshots;
  AccountingInput input = {snapshots->analysis, process,   watch->live,
                           snapshots->backings, residence, snapshots->site_limit};
  watch->last_time = MAX(time, watch->last_time + 1);
  MemorySnapshot snapshot = {process, moment_describe(moment), watch->last_time, residence != NULL,
                             accounting_graph(&input)};
  g_ptr_array_add(snapshots->all, g_memdup2(&snapshot, sizeof snapshot));
  if (!snapshots->visit) return;
  snapshots->visit(snapshots->self, &snapshot);
  g_ptr_array_set_size(snapshots->all, 0);
}

static void take_at_mark(Watch *watch, const Process *process, const Note *note) {
  uint64_t visits = watch->block_visits + live_slot_limit(watch->live);
  if (watch->marks == MAX_MARK_SNAPSHOTS || visits > FREE_BLOCK_VISITS + process->position) return;
  watch->marks++;
  watch->block_visits = visits;
  take(watch, process, &(Moment){.kind = MOMENT_MARK, .value = 1, .name = note->name}, note->time,
       NULL);
}

static bool is_at(const MemorySnapshots *snapshots, const Process *process, MomentKind kind) {
  return snapshots->at.kind == kind && (!snapshots->at.upid || snapshots->at.upid == process->upid);
}

static bool wants_end(const MemorySnapshots *snapshots, const Process *process) {
  return snapshots->usual_moments || is_at(snapshots, process, MOMENT_END);
}

static void *on_begin(void *self, const Process *process G_GNUC_UNUSED, const Live *live) {
  return g_memdup2(&(Watch){.snapshots = self, .live = live}, sizeof(Watch));
}

static void on_note(void *state, const Process *process, const Note *note) {
  Watch *watch = state;
  if (note->kind == NOTE_BACKING) backings_add(watch->snapshots->backings, note->block, note->heap);
  if (note->kind == NOTE_MARK && watch->snapshots->usual_moments)
    take_at_mark(watch, process, note);
}

/* The scan at exit and the end are one snapshot. */
static void on_scan(void *state, const Process *process, const Live *live, const Scan *scan) {
  Watch *watch = state;
  const MemorySnapshots *snapshots = watch->snapshots;
  bool for_end = scan->info->trigger == SCAN_AT_EXIT && wants_end(snapshots, process);
  bool named = is_at(snapshots, process, MOMENT_SNAPSHOT) && snapshots->at.value == scan->number;
  if (for_end) {
    watch->scanned_at_exit = residence_measure(process, live, scan, &watch->at_exit);
  } else if (named || snapshots->usual_moments) {
    Residence residence;
    take(watch, process, &(Moment){.kind = MOMENT_SNAPSHOT, .value = scan->number},
         scan->info->time, residence_measure(process, live, scan, &residence) ? &residence : NULL);
  }
}

static void on_moment(void *state, const Process *process, const Live *live G_GNUC_UNUSED,
                      size_t index G_GNUC_UNUSED) {
  Watch *watch = state;
  const Moment *at = &watch->snapshots->at;
  if (at->kind != MOMENT_SNAPSHOT && at->kind != MOMENT_END)
    take(watch, process, at, process->time, NULL);
}

static void on_end(void *state, const Process *process, const Live *live G_GNUC_UNUSED) {
  g_autofree Watch *watch = state;
  if (wants_end(watch->snapshots, process))
    take(watch, process, &(Moment){.kind = MOMENT_END}, process->time,
         watch->scanned_at_exit ? &watch->at_exit : NULL);
}

static void free_snapshot(void *pointer) {
  MemorySnapshot *snapshot = pointer;
  memory_graph_free(snapshot->graph);
  g_free(snapshot->moment);
  g_free(snapshot);
}

MemorySnapshots *memory_snapshots_new(Analysis *analysis, const Moment *at, size_t site_limit) {
  MemorySnapshots snapshots = {.all = g_ptr_array_new_with_free_func(free_snapshot),
                               .analysis = analysis,
                               .at = at ? *at : (Moment){.kind = MOMENT_PEAK},
                               .usual_moments = !at,
                               .site_limit = site_limit,
                               .backings = backings_new()};
  return g_memdup2(&snapshots, sizeof snapshots);
}

void memory_snapshots_free(MemorySnapshots *snapshots) {
  g_ptr_array_unref(snapshots->all);
  g_hash_table_unref(snapshots->backings);
  g_free(snapshots);
}

Observer memory_snapshots_observer(MemorySnapshots *snapshots) {
  return (Observer){.self = snapshots,
                    .begin = on_begin,
                    .end = on_end,
                    .note = on_note,
                    .scan = on_scan,
                    .moments = &snapshots->at,
                    .moment_count = 1,
                    .moment = on_moment};
}

const MemorySnapshot *memory_snapshots_find(const MemorySnapshots *snapshots,
                                            const Process *process) {
  for (guint i = 0; i < snapshots->all->len; i++) {
    const MemorySnapshot *snapshot = snapshots->all->pdata[i];
    if (snapshot->process == process) return snapshot;
  }
  return NULL;
}
