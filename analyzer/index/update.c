/* The one replay: it takes each process from where the index left it to where it is now.
 *
 * A running process is saved only up to its settled cut, before which no event can still turn up.
 * The rest, and its results, are made again by each reader. */
#include "analysis/completeness.h"
#include "base/hash.h"
#include "index/parts.h"
#include "index/stamps.h"
#include "replay/walk.h"

enum {
  /* Checkpoints are as dense as all of these allow. */
  CHECKPOINTS_PER_PROCESS = 48,
  FEWEST_STEPS_APART = 128 << 10,
  STEPS_PER_SAVED_ROW = 24, /* So that saving costs a few percent of the replay. */

  BYTES_PER_STEP = 4, /* Of a trace, roughly. */
  MARKS_WITH_CHECKPOINT = 32,
};

typedef struct {
  Analysis *analysis;
  Playhead *playhead;
  const ScanVisitor *visitor;
  const Process *only; /* Or NULL, to take in the children that it forks. */
} Update;

/* ---- Checkpoints ----------------------------------------------------------------------------- */

static uint64_t even_interval(const Process *process) {
  return MAX(process->event_bytes / BYTES_PER_STEP / CHECKPOINTS_PER_PROCESS, FEWEST_STEPS_APART);
}

static uint64_t affordable_interval(const Update *update) {
  return STEPS_PER_SAVED_ROW * playhead_weight(update->playhead);
}

/* Takes one if the last is `interval` steps ago. Returns how many steps are left until it would. */
static uint64_t checkpoint_every(const Update *update, uint64_t interval, CheckpointKind kind) {
  const ProcessState *state = playhead_state(update->playhead);
  if (!is_settled(entry_of(update->analysis, state->process), state->figures.now)) return interval;
  uint64_t since = checkpoints_steps_to(update->analysis, state->process, state->figures.now);
  if (since < interval) return interval - since;
  checkpoints_add(update->analysis, update->playhead, kind, NULL, NULL);
  return interval;
}

/* Most questions about single blocks are about a scan or the end, so only a short replay is too
 * little to save them. */
static void checkpoint_landmark(const Update *update) {
  checkpoint_every(update, MAX(playhead_weight(update->playhead) / 2, FEWEST_STEPS_WORTH_SAVING),
                   CHECKPOINT_LANDMARK);
}

static void on_scan(void *self, const ProcessState *state, const Scan *scan) {
  const Update *update = self;
  checkpoint_landmark(update);
  if (update->visitor && state->process->selected)
    update->visitor->visit(update->visitor->self, state, scan);
}

static void advance_with_checkpoints(const Update *update, Cut cut) {
  const ProcessState *state = playhead_state(update->playhead);
  const Marks *marks = playhead_books(update->playhead)->history->marks;
  ReadLimit limit = READ_TO(cut);
  for (bool halted = true; halted;) {
    uint64_t interval = MAX(even_interval(state->process), affordable_interval(update));
    uint64_t earlier_marks = marks->count;
    limit.step = state->figures.now.step + checkpoint_every(update, interval, CHECKPOINT_REGULAR);
    limit.after_mark = marks->count < MARKS_WITH_CHECKPOINT;
    halted = replay_advance(update->playhead->replay, limit);
    if (halted && limit.after_mark && marks->count > earlier_marks)
      checkpoint_every(update, MAX(affordable_interval(update), FEWEST_STEPS_APART),
                       CHECKPOINT_LANDMARK);
  }
}

/* ---- Resuming -------------------------------------------------------------------------------- */

/* All that bears on events already replayed, but can come to light later. */
static uint64_t premises_of(const ProcessState *state) {
  const Process *process = state->process;
  const Image *image = process->image;
  uint64_t hash = hash_step(image->damaged, (uint64_t)(image->end.how == ENDING_UNKNOWN) << 1);
  hash = hash_step(hash, state->parent ? state->parent->process->image->header.image_id : 0);
  hash = hash_step(hash, state->figures.traits & HEAP_UNKNOWN);
  for (guint i = 0; i < process->gaps->len; i++)
    if (notice_hides_blocks(&g_array_index(process->gaps, Notice, i)))
      hash = hash_step(hash, i + 1);
  for (uint32_t number = 1; number <= MIN(state->figures.now.scans, image->scans->len); number++)
    hash = hash_step(hash, process_scan(process, number).info->stream->number);
  return hash;
}

/* Whether a scan or the end has turned up before the place that the replay has reached. */
static bool has_overshot(const Playhead *playhead) {
  const ProcessState *state = playhead_state(playhead);
  const Image *image = state->process->image;
  Cut place = replay_place(playhead->replay);
  uint32_t next = state->figures.now.scans + 1;
  return cut_compare(place, image->end.cut) > 0 ||
         (next <= image->scans->len &&
          cut_compare(place, process_scan(state->process, next).info->cut) > 0);
}

static void archive_resume(void *self, Archive *archive) {
  Playhead *playhead = self;
  const ProcessState *state = playhead_state(playhead);
  uint32_t inherited_doubt = state->figures.traits & HEAP_UNKNOWN;
  playhead_archive_with_history(playhead, archive);
  uint64_t premises = premises_of(state);
  ARCHIVE(archive, premises);
  archive_require(archive, premises == premises_of(state) &&
                               inherited_doubt == (state->figures.traits & HEAP_UNKNOWN));
  if (archive->loading) archive_require(archive, !has_overshot(playhead));
}

/* At the settled cut. A little news is cheaper to replay again than the whole heap is to save. */
static void settle(const Update *update) {
  const ProcessState *state = playhead_state(update->playhead);
  Point now = state->figures.now;
  guint index = 0;
  const Checkpoint *last = checkpoints_resume_point(update->analysis, state->process, &index);
  uint64_t news = now.step - (last ? last->point.step : 0);
  bool is_worth_it = !last || now.scans > last->point.scans ||
                     news > playhead_weight(update->playhead) / 4 ||
                     news > checkpoints_steps_to(update->analysis, state->process, now);
  entry_of(update->analysis, state->process)->settled_steps =
      (is_worth_it ? now.step : last->point.step) + 1;
  if (is_worth_it)
    checkpoints_add(update->analysis, update->playhead, CHECKPOINT_RESUME, archive_resume,
                    update->playhead);
}

/* Drops all that is known of the process, and of those that inherited from it. */
static void forget_family(Analysis *analysis, const Process *first) {
  g_autoptr(GPtrArray) family = g_ptr_array_new();
  g_ptr_array_add(family, (void *)first);
  for (guint i = 0; i < family->len; i++) {
    const Process *process = family->pdata[i];
    Entry *entry = entry_of(analysis, process);
    store_drop_image(analysis->index->store, process->image->header.image_id);
    g_clear_pointer(&entry->checkpoints, g_array_unref);
    entry->is_current = false;
    g_ptr_array_extend(family, process->forks, NULL, NULL);
  }
}

/* ---- One process ----------------------------------------------------------------------------- */

static bool wants(void *self, const Process *child) {
  const Update *update = self;
  return !update->only && child->needed && process_forker(child) &&
         !entry_of(update->analysis, child)->is_current &&
         cut_compare(replay_place(update->playhead->replay), child->image->header.fork_cut) <= 0;
}

static void enter(void *self, Process *process) {
  Update *update = self;
  Analysis *analysis = update->analysis;
  Store *store = analysis->index->store;
  Entry *entry = entry_of(analysis, process);
  guint index = 0;
  bool may_resume = !update->only && entry->has_settled_start &&
                    checkpoints_resume_point(analysis, process, &index);
  if (may_resume) playhead_enter(update->playhead, process, true);
  entry->is_resumed = may_resume && store_load(store, part_name(process, PART_RESUME, 0),
                                               archive_resume, update->playhead);
  if (!entry->is_resumed) {
    bool is_outdated = may_resume || (entry->has_settled_start &&
                                      store_has(store, part_name(process, PART_TRACE, 0)));
    if (is_outdated && !update->only) forget_family(analysis, process);
    if (may_resume) playhead_leave(update->playhead);
    playhead_enter_at_fold(update->playhead, process);
  }
  replay_watch(update->playhead->replay, (Observer){.self = update, .scan = on_scan});
  entry->settled_steps = entry->has_settled_start ? UINT64_MAX : 0;
  analysis->index->has_new_names = true;
}

static void advance(void *self, Cut cut) {
  const Update *update = self;
  const Process *process = playhead_state(update->playhead)->process;
  Cut settled = process->image->end.settled;
  if (process_is_running(process) &&
      entry_of(update->analysis, process)->settled_steps == UINT64_MAX &&
      cut_compare(cut, settled) > 0) {
    advance_with_checkpoints(update, settled);
    settle(update);
  }
  advance_with_checkpoints(update, cut);
}

static void finish(const Update *update) {
  Analysis *analysis = update->analysis;
  const ProcessState *state = playhead_state(update->playhead);
  const Process *process = state->process;
  Books *books = playhead_books(update->playhead);
  guint index = 0;
  if (!process_is_running(process))
    checkpoint_landmark(update); /* Or each update would leave one. */
  if (!process_is_running(process) && checkpoints_resume_point(analysis, process, &index))
    checkpoints_remove(analysis, process, index);
  checkpoints_thin(analysis, process, even_interval(process) / 2 * 3);
  if (!process_is_running(process) || !analysis->index->only_advances) {
    replay_finish(update->playhead->replay);
    history_finish(books->history, &books->pages, state);
    results_save(analysis, books, state);
  }
  stamps_renew(analysis->index->store, analysis->index->stamps, analysis->recording,
               process->upid - 1);
  entry_of(analysis, process)->is_current = true;
}

static void leave(void *self) {
  const Update *update = self;
  const Process *process = playhead_state(update->playhead)->process;
  advance(self, CUT_AFTER_ALL);
  if (replay_missed_events(update->playhead->replay) &&
      entry_of(update->analysis, process)->is_resumed)
    forget_family(update->analysis, process);
  else
    finish(update);
  playhead_leave(update->playhead);
}

static void update_family(Update *update, Process *process) {
  playhead_seek_fork(update->playhead, process);
  walk_family(process, &(FamilyWalker){update, wants, enter, advance, leave});
}

void update_repair(Analysis *analysis, const Process *damaged) {
  g_autoptr(Playhead) playhead = playhead_new(analysis);
  Process *process = analysis_process(analysis, damaged->upid);
  uint32_t missing = process->figures.missing;
  update_family(&(Update){analysis, playhead, .only = process}, process);
  process->figures.missing |= missing;
}

/* ---- The whole ------------------------------------------------------------------------------- */

bool update_has_settled_start(const Analysis *analysis, const Process *process) {
  const Process *parent = process_forker(process);
  return !parent || (entry_of(analysis, parent)->has_settled_start &&
                     (!process_is_running(parent) || cut_compare(process->image->header.fork_cut,
                                                                 parent->image->end.settled) <= 0));
}

static void load_results(Analysis *analysis, Process *process) {
  Entry *entry = entry_of(analysis, process);
  entry->has_settled_start = update_has_settled_start(analysis, process);
  entry->is_current = process->needed && results_load_figures(analysis, process);
  entry->settled_steps = UINT64_MAX;
  if (entry->is_current)
    stamps_renew(analysis->index->store, analysis->index->stamps, analysis->recording,
                 process->upid - 1);
}

void index_update(Analysis *analysis, const ScanVisitor *visitor) {
  Index *index = analysis->index;
  if (index->is_updated) return;
  index->is_updated = true;
  for (Upid upid = 1; upid < analysis->processes->len; upid++)
    load_results(analysis, analysis_process(analysis, upid));

  /* A parent comes before its children, so whatever a family forgets is still ahead. */
  Update update = {analysis, index->playhead, visitor, NULL};
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    Process *process = analysis_process(analysis, upid);
    while (process->needed && !entry_of(analysis, process)->is_current)
      update_family(&update, process);
  }
  index_commit(analysis);

  analysis->incomplete = analysis->lacks_traces = analysis->recording->unreadable > 0;
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    Process *process = analysis_process(analysis, upid);
    if (process->needed) analysis_use_declarations(analysis, process);
    if (process->selected) completeness_judge(analysis, process);
  }
}

void index_advance(Analysis *analysis) {
  analysis->index->only_advances = true;
  index_update(analysis, NULL);
}
