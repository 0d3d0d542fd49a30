/* Takes a process from one stop (a scan, a limit, its end) to the next. */
#include "replay/run.h"

#include "base/memory.h"
#include "base/number_map.h"
#include "common/os/time_units.h"

#include <time.h>

/* A lane is saved with its table of stacks, which is as long as about so many blocks. */
enum { ROWS_PER_LANE = 256 };

static bool decode_batch(void *reader, void *batch) { return event_reader_next(reader, batch); }

Replay *replay_new(Analysis *analysis) {
  Replay *replay = g_new(Replay, 1);
  *replay = (Replay){.analysis = analysis,
                     .live = live_new(),
                     .pipeline = pipeline_new(decode_batch, sizeof(Batch)),
                     .progress = progress_start("Reading the recording")};
  return replay;
}

void replay_free(Replay *replay) {
  while (replay->run) replay_leave(replay);
  live_free(replay->live);
  pipeline_free(replay->pipeline);
  g_free(replay);
}

const ProcessState *replay_state(const Replay *replay) {
  return replay->run ? &replay->run->state : NULL;
}

/* ---- Entering and leaving -------------------------------------------------------------------- */

/* Whether every event before `cut` has been read. Call it once the reader has stopped for it. */
static bool has_reached(const Run *run, Cut cut) {
  const Image *image = run->process->image;
  bool may_lack_events = image->damaged || image->end.how == ENDING_UNKNOWN || run->is_given_up ||
                         event_reader_damaged(run->reader);
  bool ended_before = image->end.how == ENDING_STOPPED || image->end.how == ENDING_RUNNING ||
                      image->end.how == ENDING_DETACHED;
  return !may_lack_events && !(ended_before && cut_compare(cut, image->end.cut) > 0);
}

static void copy_entry(void *key, void *value, void *table) {
  g_hash_table_insert(table, key, value);
}

static void inherit(Run *run, const Run *parent) {
  const ImageHeader *header = &run->process->image->header;
  const Figures *from = &parent->state.figures;
  Figures *figures = &run->state.figures;
  guint threads = parent->state.threads->len;
  run->state.parent = &parent->state;
  run->forked_among_threads = threads > 1 || parent->forked_among_threads;
  figures->traits = from->traits & (USES_SLACK | HEAP_UNKNOWN | HAS_BLIND_SPOT | DISABLES_CHECKS |
                                    JOINED_LATE | OLD_HEAP_UNKNOWN);
  g_hash_table_foreach(parent->state.root_regions, copy_entry, run->state.root_regions);
  if (!has_reached(parent, header->fork_cut)) figures->traits |= HEAP_UNKNOWN;
  for (HeapKind kind = 0; kind < HEAP_KINDS; kind++)
    figures->inherited_bytes[kind] = figures_live_bytes(from, kind);
  uint32_t forker = GPOINTER_TO_UINT(
      g_hash_table_lookup(parent->thread_by_tid, GUINT_TO_POINTER(header->forking_tid)));
  if (forker) run->forker = *run_thread(parent, forker);
  if (!threads) run->forker = parent->forker;
}

static void begin_figures(Run *run) {
  const Image *image = run->process->image;
  Figures *figures = &run->state.figures;
  figures->now = process_start(run->process);
  figures->first_bin = live_first_own_bin(run->live);
  for (HeapKind kind = 0; kind < HEAP_KINDS; kind++)
    figures->totals[kind].peak.point = figures->now;
  if (run->outer)
    inherit(run, run->outer);
  else if (run->process->origin == ORIGIN_FORK)
    figures->traits = HEAP_UNKNOWN;
  if (!run->outer && image->header.flags & PROCESS_ALREADY_RUNNING)
    figures->traits = JOINED_LATE | OLD_HEAP_UNKNOWN;
  if (figures->traits & (HEAP_UNKNOWN | JOINED_LATE)) figures->traits |= HAS_BLIND_SPOT;
  if (image->header.obstacle || image->end.how == ENDING_UNTRACED)
    figures->missing |= MISSING_UNSEEN;
}

void replay_enter(Replay *replay, Process *process, bool names_threads) {
  Run *run = g_new(Run, 1);
  *run = (Run){.state = {.analysis = replay->analysis,
                         .process = process,
                         .live = replay->live,
                         .bins = &replay->live->bins,
                         .threads = g_array_new(false, true, sizeof(ThreadState)),
                         .ignored = g_hash_table_new(NULL, NULL),
                         .root_regions = g_hash_table_new(NULL, NULL)},
               .process = process,
               .outer = replay->run,
               .live = replay->live,
               .parents_level = live_enter_child(replay->live),
               .names_threads = names_threads,
               .can_go_on = !process_is_folded(process),
               .frames = g_array_new(false, false, sizeof(FrameId)),
               .categories = g_hash_table_new(NULL, NULL),
               .awaited_returns = g_hash_table_new(NULL, NULL),
               .heaps = g_hash_table_new(NULL, NULL),
               .thread_by_tid = g_hash_table_new(NULL, NULL)};
  if (run->outer) event_reader_pause(run->outer->reader);
  replay->run = run;
  begin_figures(run);
  run_read_definitions(run);
  run->reader = event_reader_new(process->image, &run->frame_map);
  run->lanes = g_new0(LaneState, event_reader_lanes(run->reader));
}

void replay_leave(Replay *replay) {
  Run *run = replay->run;
  replay->run = run->outer;
  live_leave_child(run->live, run->parents_level);
  event_reader_free(run->reader);
  g_array_unref(run->state.threads);
  g_array_unref(run->frames);
  g_hash_table_unref(run->categories);
  g_hash_table_unref(run->heaps);
  g_hash_table_unref(run->awaited_returns);
  g_hash_table_unref(run->state.ignored);
  g_hash_table_unref(run->state.root_regions);
  g_hash_table_unref(run->thread_by_tid);
  g_free(run->lanes);
  g_free(run);
}

void replay_watch(Replay *replay, Observer observer) {
  g_assert(replay->run->observer_count < MAX_OBSERVERS);
  replay->run->observers[replay->run->observer_count++] = observer;
}

void replay_unwatch(Replay *replay) { replay->run->observer_count--; }

/* ---- From stop to stop ----------------------------------------------------------------------- */

static int64_t spent_us;

static int64_t thread_cpu_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / NS_PER_US;
}

int64_t replay_spent_us(void) { return spent_us; }

static bool read_until(Replay *replay, ReadLimit limit) {
  MEMORY_IS_FOR("replaying the events");
  Run *run = replay->run;
  if (!run->can_go_on && !run->is_given_up) analysis_refuse_folded(replay->analysis, run->process);
  if (!run->can_go_on) return false;
  Cut end = run->process->image->end.cut;
  if (cut_compare(end, limit.cut) < 0) limit.cut = end;
  spent_us -= thread_cpu_us();
  event_reader_aim(run->reader, limit);
  pipeline_start(replay->pipeline, run->reader);
  replay->live->replaying = true;
  for (const Batch *batch; (batch = pipeline_next(replay->pipeline));) {
    live_need_chains(replay->live);
    run_apply_batch(run, batch);
    replay->analysis->replayed_steps += batch->count;
    progress_update(&replay->progress, batch->progress, run->process->event_bytes);
  }
  replay->live->replaying = false;
  progress_finish(&replay->progress);
  spent_us += thread_cpu_us();
  return event_reader_halted(run->reader);
}

/* NULL if all are passed. */
static const ScanInfo *next_scan(const Run *run) {
  const GArray *scans = run->process->image->scans;
  uint32_t passed = run->state.figures.now.scans;
  return passed < scans->len ? &g_array_index(scans, ScanInfo, passed) : NULL;
}

static void pass_scan(Run *run) {
  const ScanInfo *info = next_scan(run);
  /* A scan may turn up only after a fold has passed its cut. */
  bool is_late = process_is_folded(run->process) &&
                 cut_compare(folded_last_state(run->process->image->folded)->cut, info->cut) > 0;
  bool whole = has_reached(run, info->cut) && !is_late;
  if (whole) run_advance_time(run, info->time);
  Scan scan = process_scan(run->process, ++run->state.figures.now.scans);
  run->state.figures.stats[STAT_UNREAD_SCANS] += !whole;
  if (!whole) return;
  run_follow_heap_walk(run, info);
  FOR_EACH_OBSERVER(observer, run, scan) observer->scan(observer->self, &run->state, &scan);
}

bool replay_advance(Replay *replay, ReadLimit limit) {
  for (const ScanInfo *scan;
       (scan = next_scan(replay->run)) && cut_compare(scan->cut, limit.cut) < 0;) {
    ReadLimit to_scan = limit;
    to_scan.cut = scan->cut;
    if (read_until(replay, to_scan)) return true;
    if (scan->time > limit.time && has_reached(replay->run, scan->cut)) return true;
    pass_scan(replay->run);
  }
  return read_until(replay, limit);
}

void replay_finish(Replay *replay) {
  Run *run = replay->run;
  Figures *figures = &run->state.figures;
  const Image *image = run->process->image;
  if (figures->now.ended) return;
  replay_advance(replay, READ_TO(CUT_AFTER_ALL));
  if (!event_reader_damaged(run->reader)) run_advance_time(run, image->end.time);
  if (event_reader_damaged(run->reader) || image->damaged) figures->missing |= MISSING_DAMAGED;
  figures->peak_resident_bytes = MAX(figures->peak_resident_bytes, image->end.peak_resident_bytes);
  for (Stat stat = 0; stat < STAT_COUNT; stat++)
    figures->stats[stat] += run->definition_stats[stat];
  figures->stats[STAT_UNREAD_SCANS] += image->lost_scans;
  figures->bin_limit = live_bin_limit(run->live);
  figures->now.ended = true;
}

bool replay_advance_to(Replay *replay, Point point) {
  Run *run = replay->run;
  Figures *figures = &run->state.figures;
  for (const ScanInfo *scan; figures->now.scans < point.scans && (scan = next_scan(run));) {
    read_until(replay, READ_TO(scan->cut));
    pass_scan(run);
  }
  ReadLimit limit = READ_TO(CUT_AFTER_ALL);
  limit.step = point.step;
  if (figures->now.step < point.step) read_until(replay, limit);
  if (point.ended) replay_finish(replay);
  if (figures->now.step == point.step) return true;
  figures->missing |= MISSING_DAMAGED;
  return false;
}

/* ---- Saving and loading ---------------------------------------------------------------------- */

Cut replay_place(const Replay *replay) { return event_reader_place(replay->run->reader); }

bool replay_missed_events(const Replay *replay) {
  return event_reader_missed_events(replay->run->reader);
}

uint64_t replay_weight(const Replay *replay) {
  const Run *run = replay->run;
  return live_weight(run->live) + run->state.threads->len + g_hash_table_size(run->state.ignored) +
         ROWS_PER_LANE * event_reader_lanes(run->reader);
}

static void check_threads(Run *run, Archive *archive) {
  const Analysis *analysis = run->state.analysis;
  const GArray *known = run->process->threads;
  guint count = run->state.threads->len;
  for (guint i = 0; i < count && archive_require(archive, i < known->len); i++) {
    const ThreadState *thread = run_thread(run, i + 1);
    archive_require(archive, thread->utid == g_array_index(known, Utid, i) &&
                                 thread->label < analysis->labels->len);
    g_hash_table_insert(run->thread_by_tid, GUINT_TO_POINTER(thread->tid), GUINT_TO_POINTER(i + 1));
  }
  for (size_t i = 0; i < event_reader_lanes(run->reader); i++)
    archive_require(archive, run->lanes[i].thread <= count &&
                                 run->lanes[i].category < analysis->categories->all->len);
}

static DEFINE_SHAPE(thread_shape, ThreadState, 40, SAVED(utid), SAVED(tid), SAVED(last_event),
                    SAVED(last_allocation), SAVED(label), SAVED(scope_depth),
                    SAVED(inherited_scopes), SAVED(disables));

static DEFINE_SHAPE(lane_shape, LaneState, 8, SAVED(thread), SAVED(category),
                    SAVED(alignment_log2));

void replay_archive(Replay *replay, Archive *archive) {
  Run *run = replay->run;
  uint32_t omissions = run->omissions;
  ARCHIVE(archive, omissions);
  run->omissions = omissions & OMIT_INHERITED;
  if (archive->loading) run->can_go_on = !(omissions & OMIT_FUTURE);
  archive_shaped(archive, &run->state.figures, figures_shape());
  ARCHIVE(archive, run->last_unmapped_flags);
  archive_shaped_array(archive, run->state.threads, thread_shape());
  number_map_archive(run->awaited_returns, archive);
  number_map_archive(run->state.ignored, archive);
  number_map_archive(run->state.root_regions, archive);
  bool has_streams = archive->loading || !(omissions & (OMIT_FUTURE | OMIT_STREAMS));
  event_reader_archive(run->reader, archive, has_streams ? run->lanes : NULL, lane_shape());
  if (archive->loading) check_threads(run, archive);
  live_archive(run->live, replay->analysis, omissions & OMIT_INHERITED, archive);
  archive_require(archive, run->state.figures.first_bin == live_first_own_bin(run->live) &&
                               run->state.figures.now.scans <= run->process->image->scans->len);
}

/* ---- Folds ----------------------------------------------------------------------------------- */

void replay_omit(Replay *replay, Omissions omissions) { replay->run->omissions = omissions; }

/* The definitions may have told of a gap since. */
bool replay_load_kept(Replay *replay, const KeptState *state, Archiver load, void *subject) {
  Run *run = replay->run;
  Figures *figures = &run->state.figures;
  Figures fresh = *figures;
  event_reader_tolerate_loss(run->reader);
  if (!folded_load(run->process->image->folded->folded, state->place, load, subject)) return false;
  figures->missing |= fresh.missing;
  if (!(run->omissions & OMIT_INHERITED)) figures->traits |= fresh.traits & HAS_BLIND_SPOT;
  return figures->now.step == state->step && figures->now.scans == state->scans &&
         !figures->now.ended;
}

void replay_give_up(Replay *replay) {
  replay->run->is_given_up = true;
  replay->run->state.figures.missing |= MISSING_DAMAGED;
}

bool replay_can_go_on(const Replay *replay) { return replay->run->can_go_on; }

bool replay_is_damaged(const Replay *replay) {
  const Run *run = replay->run;
  return run->state.figures.missing & MISSING_DAMAGED || event_reader_damaged(run->reader);
}

uint64_t replay_stream_offset(const Replay *replay, uint32_t stream) {
  return event_reader_offset(replay->run->reader, stream);
}
