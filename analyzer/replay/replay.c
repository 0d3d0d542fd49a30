/* Takes the processes in turn, and each from one stop (a fork, a scan, its end) to the next. */
#include "replay/replay.h"

#include "analysis/completeness.h"
#include "base/error.h"
#include "base/progress.h"
#include "read/pipeline.h"
#include "replay/run.h"

#include <string.h>

typedef struct {
  Analysis *analysis;
  const Observer *observers;
  size_t observer_count;
  bool *reached; /* For each observer's each moment. */
  bool unfiltered;
  Pipeline *pipeline;
  Progress progress;
  uint64_t done_bytes, total_bytes;
} Replay;

/* ---- A process's beginning and end --------------------------------------------------------- */

static void reset_figures(Process *process) {
  process->position = process->inherited_malloc_bytes = process->inherited_mmap_bytes = 0;
  process->time = process->image->header.start_time;
  process->totals = (Totals){.peak_time = process->time};
  process->malloc_totals = process->mmap_totals = process->pool_totals = process->totals;
  process->rss = (RssSample){0};
  g_array_set_size(process->rss_samples, 0);
  process->peak_resident_bytes = process->missing = 0;
  memset(process->stats, 0, sizeof process->stats);
  process->stats[STAT_UNREAD_SCANS] = process->image->lost_scans;
}

/* Whether every event before `cut` has been read. Call it once the reader has stopped for it. */
static bool has_reached(const Run *run, Cut cut) {
  const Image *image = run->process->image;
  bool may_lack_events =
      image->damaged || image->end.how == ENDING_UNKNOWN || event_reader_damaged(run->reader);
  bool ended_before = image->end.how == ENDING_STOPPED || image->end.how == ENDING_RUNNING;
  return !may_lack_events && !(ended_before && cut_compare(cut, image->end.cut) > 0);
}

static void inherit(Run *run, const Run *parent) {
  Process *process = run->process;
  const Process *from = parent->process;
  run->forked = true;
  run->forked_among_threads = parent->thread_count > 1 || parent->forked_among_threads;
  run->live = parent->live;
  run->parents_level = live_enter_child(run->live);
  process->uses_slack = from->uses_slack;
  process->heap_unknown =
      from->heap_unknown || !has_reached(parent, process->image->header.fork_cut);
  process->inherited_malloc_bytes = from->inherited_malloc_bytes + from->malloc_totals.live.bytes;
  process->inherited_mmap_bytes = from->inherited_mmap_bytes + from->mmap_totals.live.bytes;
  run->has_blind_spot = parent->has_blind_spot;
  uint32_t tid = process->image->header.forking_tid;
  run->forker = parent->thread_count ? g_hash_table_lookup(parent->threads, GUINT_TO_POINTER(tid))
                                     : parent->forker;
}

static void add_watchers(const Replay *replay, Run *run, uint64_t peak_position) {
  bool *reached = replay->reached;
  for (size_t i = 0; i < replay->observer_count; i++) {
    const Observer *observer = &replay->observers[i];
    bool selected = run->process->selected;
    if ((observer->only && observer->only != run->process) ||
        !(selected || observer->with_ancestors)) {
      reached += observer->moment_count;
      continue;
    }
    Watcher *watcher = &run->watchers[run->watcher_count++];
    void *state =
        observer->begin ? observer->begin(observer->self, run->process, run->live) : observer->self;
    *watcher = (Watcher){observer, state};
    for (size_t index = 0; index < observer->moment_count; index++) {
      Moment moment = observer->moments[index];
      if (moment.kind == MOMENT_PEAK)
        moment = (Moment){.kind = MOMENT_POSITION, .value = peak_position, .upid = moment.upid};
      if (selected) run_expect_moment(run, (Pending){moment, watcher, index, reached});
      reached++;
    }
  }
}

static Run *run_begin(const Replay *replay, Process *process, const Run *parent) {
  uint64_t peak_position = process->totals.peak_position;
  reset_figures(process);
  Run *run = g_new(Run, 1);
  *run = (Run){.analysis = replay->analysis,
               .process = process,
               .default_filter = filter_is_default(replay->analysis->filter),
               .unfiltered = replay->unfiltered,
               .pending = g_array_new(false, false, sizeof(Pending)),
               .next_position = UINT64_MAX,
               .next_time = UINT64_MAX,
               .frames = g_array_new(false, false, sizeof(FrameId)),
               .categories = g_hash_table_new(NULL, NULL),
               .heaps = g_hash_table_new(NULL, NULL),
               .threads = g_hash_table_new(NULL, NULL)};
  process->heap_unknown = process->origin == ORIGIN_FORK;
  if (parent)
    inherit(run, parent);
  else
    run->live = live_new();
  run->has_blind_spot |= process->heap_unknown;
  run_read_definitions(run);
  run->reader = event_reader_new(process->image, &run->frame_map);
  run->lanes = g_new0(LaneState, event_reader_lanes(run->reader));
  run->watchers = g_new0(Watcher, replay->observer_count + 1); /* Never NULL: loops add to it. */
  add_watchers(replay, run, peak_position);
  run_gather_audiences(run);
  run_reach(run, MOMENT_POSITION, 0, NULL);
  return run;
}

static void run_free(Run *run) {
  if (run->forked)
    live_leave_child(run->live, run->parents_level);
  else
    live_free(run->live);
  event_reader_free(run->reader);
  g_array_unref(run->pending);
  g_array_unref(run->frames);
  g_hash_table_unref(run->categories);
  g_hash_table_unref(run->heaps);
  g_hash_table_unref(run->threads);
  run_free_audiences(run);
  g_free(run->watchers);
  g_free(run->lanes);
  g_free(run);
}

static void run_end(Replay *replay, Run *run) {
  Process *process = run->process;
  const ImageEnd *end = &process->image->end;
  if (event_reader_damaged(run->reader))
    process->missing |= MISSING_DAMAGED;
  else
    run_advance_time(run, end->time);
  process->peak_resident_bytes = MAX(process->peak_resident_bytes, end->peak_resident_bytes);
  completeness_judge(replay->analysis, process);
  run_reach(run, MOMENT_TIME, process->time, NULL);
  run_reach(run, MOMENT_END, UINT64_MAX, NULL);
  for (const Watcher *watcher = run->watchers; watcher < run->watchers + run->watcher_count;
       watcher++)
    if (watcher->observer->end) watcher->observer->end(watcher->state, process, run->live);
  replay->done_bytes += event_reader_progress(run->reader);
  run_free(run);
}

/* ---- From stop to stop --------------------------------------------------------------------- */

static void read_until(Replay *replay, Run *run, Cut stop) {
  Cut end = run->process->image->end.cut;
  pipeline_start(replay->pipeline, run->reader, cut_compare(stop, end) < 0 ? stop : end);
  for (const Batch *batch; (batch = pipeline_next(replay->pipeline));) {
    run_apply_batch(run, batch);
    progress_update(&replay->progress, replay->done_bytes + batch->progress, replay->total_bytes);
  }
}

static void take_scan(Replay *replay, Run *run, const ScanInfo *info) {
  read_until(replay, run, info->cut);
  Scan scan = {.number = ++run->next_scan, .info = info};
  scan.last = run->next_scan == run->process->image->scans->len;
  if (!has_reached(run, info->cut)) {
    run->process->stats[STAT_UNREAD_SCANS]++;
    return;
  }
  run_advance_time(run, info->time);
  for (const Watcher *watcher = run->watchers; watcher < run->watchers + run->watcher_count;
       watcher++)
    if (watcher->observer->scan)
      watcher->observer->scan(watcher->state, run->process, run->live, &scan);
  run_reach(run, MOMENT_SNAPSHOT, scan.number, NULL);
}

/* Goes on until the process forks a child that is needed, which it returns, or until it ends. */
static Process *run_to_fork(Replay *replay, Run *run) {
  const GPtrArray *forks = run->process->forks;
  const GArray *scans = run->process->image->scans;
  while (run->next_fork < forks->len && !((Process *)forks->pdata[run->next_fork])->needed)
    run->next_fork++;
  Process *child = run->next_fork < forks->len ? forks->pdata[run->next_fork++] : NULL;
  while (run->next_scan < scans->len) {
    const ScanInfo *scan = &g_array_index(scans, ScanInfo, run->next_scan);
    if (child && cut_compare(scan->cut, child->image->header.fork_cut) >= 0) break;
    take_scan(replay, run, scan);
  }
  read_until(replay, run, child ? child->image->header.fork_cut : run->process->image->end.cut);
  return child;
}

/* A stack of our own, since a chain of forks can be deeper than the C stack. */
static void replay_family(Replay *replay, Process *root) {
  g_autoptr(GPtrArray) runs = g_ptr_array_new();
  g_ptr_array_add(runs, run_begin(replay, root, NULL));
  while (runs->len) {
    Run *run = runs->pdata[runs->len - 1];
    Process *child = run_to_fork(replay, run);
    if (child) {
      event_reader_pause(run->reader);
      g_ptr_array_add(runs, run_begin(replay, child, run));
    } else {
      run_end(replay, g_ptr_array_steal_index(runs, runs->len - 1));
    }
  }
}

static gboolean add_event_bytes(void *number, void *stream, void *total) {
  uint32_t id = GPOINTER_TO_UINT(number);
  if (id >= STREAM_FIRST_EVENTS && id < STREAM_END)
    *(uint64_t *)total += ((StreamIndex *)stream)->bytes;
  return false;
}

static void replay_all(Replay *replay) {
  Analysis *analysis = replay->analysis;
  replay->pipeline = pipeline_new();
  replay->progress = progress_start("Reading the recording");
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    const Process *process = analysis_process(analysis, upid);
    if (process->needed)
      g_tree_foreach(process->image->streams, add_event_bytes, &replay->total_bytes);
  }
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    Process *process = analysis_process(analysis, upid);
    if (process->needed && !(process->origin == ORIGIN_FORK && process->parent))
      replay_family(replay, process);
  }
  progress_finish(&replay->progress);
  pipeline_free(replay->pipeline);
  analysis->incomplete |= analysis->recording->unreadable > 0;
  analysis->threads_named = true;
  analysis->replayed = !replay->unfiltered;
}

/* ---- The whole ----------------------------------------------------------------------------- */

static bool refuse_moment(const Moment *moment, GError **error) {
  static const char *const hints[] = {
      [MOMENT_TIME] = "no process was running then",
      [MOMENT_MARK] =
          "a moment is peak, end, a time with its unit such as 1.5s, a mark's name or snapshot:N",
      [MOMENT_SNAPSHOT] = "there are fewer scans, or it is damaged",
      [MOMENT_POSITION] = "there are fewer events"};
  g_autofree char *name = moment_describe(moment);
  return fail(error, "the recording does not reach %s: %s", name,
              hints[moment->kind] ?: "no process is selected");
}

static void find_thread_names(Analysis *analysis) {
  if (analysis->needs_thread_names && !analysis->threads_named)
    replay_all(&(Replay){.analysis = analysis, .unfiltered = true});
}

void replay_once(Analysis *analysis) {
  if (analysis->replayed) return;
  find_thread_names(analysis);
  replay_all(&(Replay){.analysis = analysis});
}

bool replay(Analysis *analysis, const Observer *observers, size_t count, GError **error) {
  find_thread_names(analysis);
  g_autoptr(GPtrArray) moments = g_ptr_array_new();
  for (const Observer *observer = observers; observer < observers + count; observer++)
    for (size_t i = 0; i < observer->moment_count; i++) {
      g_ptr_array_add(moments, (void *)&observer->moments[i]);
      if (observer->moments[i].kind == MOMENT_PEAK) replay_once(analysis);
    }

  g_autofree bool *reached = g_new0(bool, moments->len + 1);
  replay_all(&(Replay){
      .analysis = analysis, .observers = observers, .observer_count = count, .reached = reached});
  for (guint i = 0; i < moments->len; i++)
    if (!reached[i]) return refuse_moment(moments->pdata[i], error);
  return true;
}

void replay_some(Analysis *analysis, const GPtrArray *processes, const Observer *observers,
                 size_t count) {
  g_autoptr(GPtrArray) selected = analysis_ranked(analysis);
  analysis_select(analysis, processes);
  replay(analysis, observers, count, NULL);
  analysis_select(analysis, selected);
}
