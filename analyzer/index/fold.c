/* A replay takes each process from its last fold to the next. On the way it keeps the state at each
 * fork whose child still needs it, and at the latest scan. */
#include "index/fold.h"

#include "analysis/completeness.h"
#include "base/error.h"
#include "index/parts.h"
#include "index/retire.h"
#include "index/stamps.h"
#include "read/folded_writer.h"
#include "read/remnant.h"
#include "read/scan_pointers.h"
#include "replay/walk.h"

#include <string.h>

/* It looks so often whether it has gone far enough. */
enum { LOOKS_PER_FOLD = 256, FEWEST_STEPS_PER_LOOK = 64, MOST_STEPS_PER_LOOK = 256 << 10 };

typedef struct {
  FoldTarget target;
  Cut furthest;     /* For one that is running. */
  FoldedImage *row; /* With only the new states, until all is done. */
  bool is_visited;  /* Its replay has begun. */
  bool is_settled;  /* It has passed its target: its row is whole, or it has none. */
  bool forgets_scans;
} Work;

typedef struct {
  Analysis *analysis;
  const FoldOrder *order;
  FoldedWriter *writer;
  Playhead *playhead;
  Work *works;          /* By Upid. */
  const bool *retirees; /* By Upid, or NULL for none. */
  GPtrArray *newcomers; /* See recording_newcomers(). */
} Fold;

static const Process *present(const Fold *fold) { return playhead_state(fold->playhead)->process; }
static Work *work_of(const Fold *fold, const Process *process) {
  return &fold->works[process->upid];
}

static bool has_flag(const Fold *fold, const Process *process, FoldedFlags flag) {
  const Work *work = work_of(fold, process);
  const FoldedImage *row = work->row ?: process->image->folded;
  return row && row->flags & flag;
}

/* What never changes again is written only once. */
static FoldedFile file_for(const Fold *fold, const Process *process) {
  return has_flag(fold, process, FOLDED_ALL_EVENTS) ? FOLDED_ENDED : FOLDED_MAIN;
}

/* ---- What is still needed -------------------------------------------------------------------- */

static bool is_retired(const Fold *fold, const Process *process) {
  return fold->retirees && fold->retirees[process->upid];
}

static bool needs_parent(const Fold *fold, const Process *child) {
  return process_forker(child) && !has_flag(fold, child, FOLDED_CUT_OFF) &&
         !is_retired(fold, child);
}

/* A process has at most one of each kind, and `leaks` goes by them whatever scans follow. */
static bool is_closing_scan(const Process *process, uint32_t number) {
  ScanTrigger trigger = process_scan(process, number).info->trigger;
  return trigger == SCAN_AT_EXIT || trigger == SCAN_AT_PYTHON_END || trigger == SCAN_FINAL_CHECK;
}

/* Those, and the last of the others. */
static bool keeps_state_at_scan(const Fold *fold, const Process *process, uint32_t number) {
  uint32_t last = process->image->scans->len;
  if (number - 1 >= last || work_of(fold, process)->forgets_scans) return false;
  if (is_closing_scan(process, number)) return true;
  while (number < last && is_closing_scan(process, number + 1)) number++;
  return number == last;
}

static bool has_dependents(const Fold *fold, const Process *process) {
  for (guint i = 0; i < process->forks->len; i++)
    if (needs_parent(fold, process->forks->pdata[i])) return true;
  return false;
}

static bool needs_scan(void *self, uint32_t number) {
  const Fold *fold = self;
  const Process *process = present(fold);
  if (number > playhead_state(fold->playhead)->figures.now.scans ||
      keeps_state_at_scan(fold, process, number))
    return true;
  for (guint i = 0; i < process->forks->len; i++) {
    const Process *child = process->forks->pdata[i];
    if (needs_parent(fold, child) &&
        scan_lent_to_child(process->image, child->image->header.fork_cut) ==
            process_scan(process, number).info)
      return true;
  }
  return false;
}

static uint64_t bytes_read(void *self, uint32_t stream) {
  return replay_stream_offset(((const Fold *)self)->playhead->replay, stream);
}

/* ---- Saving ---------------------------------------------------------------------------------- */

static KeptState *add_state(const Fold *fold, KeptKind kind) {
  Point now = playhead_state(fold->playhead)->figures.now;
  KeptState state = {kind,
                     now.scans,
                     now.step,
                     now.position,
                     now.time,
                     replay_place(fold->playhead->replay),
                     .weight = playhead_weight(fold->playhead)};
  GArray *states = g_array_append_val(work_of(fold, present(fold))->row->states, state);
  return &g_array_index(states, KeptState, states->len - 1);
}

static FoldedPlace save_state(const Fold *fold, FoldedFile file, Omissions omissions,
                              Archiver save) {
  replay_omit(fold->playhead->replay, omissions);
  return folded_writer_save(fold->writer, file, save, fold->playhead);
}

static void keep_fork(const Fold *fold, const Process *child) {
  if (work_of(fold, present(fold))->is_settled || !needs_parent(fold, child)) return;
  KeptState *state = add_state(fold, KEPT_AT_FORK);
  state->child_id = child->image->header.image_id;
  state->place = save_state(fold, file_for(fold, child), OMIT_FUTURE, playhead_archive);
}

typedef struct {
  const Fold *fold;
  uint64_t end;
  bool has_unread;
} Lookout;

static gboolean find_unread(void *number G_GNUC_UNUSED, void *data, void *self) {
  Lookout *lookout = self;
  const StreamIndex *stream = data;
  if (!stream_has_events(stream->number)) return false;
  uint64_t wanted =
      lookout->end == UINT64_MAX ? stream->bytes : stream_bytes_before(stream, lookout->end);
  return lookout->has_unread = bytes_read((void *)lookout->fold, stream->number) < wanted;
}

/* With UINT64_MAX, those in the buffers too. */
static bool has_read_events_before(const Fold *fold, uint64_t position) {
  Lookout lookout = {fold, position, false};
  g_tree_foreach(present(fold)->image->streams, find_unread, &lookout);
  return !lookout.has_unread;
}

/* A state with no place is the same as the last. */
static void on_scan(void *self, const ProcessState *state, const Scan *scan) {
  const Fold *fold = self;
  const Process *process = state->process;
  Work *work = work_of(fold, process);
  if (work->is_settled || !keeps_state_at_scan(fold, process, scan->number)) return;
  bool is_final = scan->last && work->row->flags & FOLDED_ALL_EVENTS;
  work->forgets_scans = is_final && scan->number == 1 && fold->order->may_forget_scan &&
                        fold->order->may_forget_scan(state);
  if (work->forgets_scans) return;
  KeptState *kept = add_state(fold, KEPT_AT_SCAN);
  if (!is_final || !has_read_events_before(fold, UINT64_MAX))
    kept->place = save_state(fold, file_for(fold, process), OMIT_FUTURE, playhead_archive);
}

static void save_files(Fold *fold, FoldedImage *row) {
  const Process *process = present(fold);
  const Image *image = process->image;
  Remnant remnant = {
      image, work_of(fold, process)->target.files_end, row->flags, fold, bytes_read, needs_scan};
  FoldedFile file = file_for(fold, process);
  row->trace = folded_writer_save(fold->writer, file, remnant_save_trace, &remnant);
  if (row->flags & FOLDED_ALL_FILES) {
    if (!image->end_chunk.frame_bytes)
      row->buffers = folded_writer_save(fold->writer, file, remnant_save_buffers, &remnant);
    return;
  }
  const TracePart *part =
      trace_part_at(image->parts, remnant.end) ?: trace_part(image->parts, image->parts->len - 1);
  row->segment = part->segment;
  row->position = part->skipped + (remnant.end - part->position);
}

/* What a process inherited matters only to its scans, and to its children's. */
static bool can_do_without_parent(const Fold *fold, const Process *process) {
  return has_flag(fold, process, FOLDED_ALL_EVENTS) && process_forker(process) &&
         (!process->image->scans->len || work_of(fold, process)->forgets_scans) &&
         !has_dependents(fold, process);
}

/* Damage is left where it is, so that it is never mistaken for the end of a life. */
static void settle(Fold *fold) {
  const Process *process = present(fold);
  Work *work = work_of(fold, process);
  work->is_settled = true;
  if (replay_is_damaged(fold->playhead->replay)) {
    g_clear_pointer(&work->row, folded_image_free);
    return;
  }
  FoldedImage *row = work->row;
  if (can_do_without_parent(fold, process)) row->flags |= FOLDED_CUT_OFF;
  save_files(fold, row);
  completeness_settle_spawns(fold->analysis, process,
                             playhead_books(fold->playhead)->history->spawns);
  Omissions omissions = (row->flags & FOLDED_ALL_EVENTS ? OMIT_STREAMS : 0) |
                        (row->flags & FOLDED_CUT_OFF ? OMIT_INHERITED : 0);
  FoldedPlace place =
      save_state(fold, file_for(fold, process), omissions, playhead_archive_with_history);
  add_state(fold, KEPT_AT_FOLD);
  for (guint i = 0; i < row->states->len; i++) {
    KeptState *state = &g_array_index(row->states, KeptState, i);
    if (!state->place.bytes) state->place = place;
  }
}

/* ---- The replay ------------------------------------------------------------------------------ */

static char *name_in_recording(const Fold *fold, const Image *image) {
  if (image->folded) return g_strdup(image->folded->name);
  const char *name = image->path + strlen(fold->analysis->recording->paths[0]);
  return g_strdup(name + strspn(name, "/"));
}

/* No state could be kept for a child that was forked while the recording was being opened. */
static Cut furthest_cut(const Fold *fold, const Image *image) {
  Cut cut = image->end.settled;
  for (guint i = 0; image->end.how == ENDING_RUNNING && i < fold->newcomers->len; i++) {
    const ImageHeader *child = &((const Image *)fold->newcomers->pdata[i])->header;
    if (child->forked_from == image->header.image_id && cut_compare(child->fork_cut, cut) < 0)
      cut = child->fork_cut;
  }
  return cut;
}

static void enter(void *self, Process *process) {
  Fold *fold = self;
  const Image *image = process->image;
  Work *work = work_of(fold, process);
  g_autofree char *name = name_in_recording(fold, image);
  work->is_visited = true;
  work->furthest = furthest_cut(fold, image);
  work->row = folded_image_new(image->header.image_id, name);
  if (work->target.is_over && work->target.files_end >= image->file_bytes)
    work->row->flags =
        FOLDED_ALL_FILES | (work->target.events_end >= image->file_bytes ? FOLDED_ALL_EVENTS : 0);
  playhead_enter_at_fold(fold->playhead, process);
  replay_watch(fold->playhead->replay, (Observer){.self = fold, .scan = on_scan});
}

/* Goes on to the cut, but settles if it passes the target first. */
static void approach_target(Fold *fold, Cut cut) {
  const ProcessState *state = playhead_state(fold->playhead);
  const ImageEnd *end = &state->process->image->end;
  Work *work = work_of(fold, state->process);
  bool is_last = end->how == ENDING_RUNNING && cut_compare(cut, work->furthest) > 0;
  bool goes_to_the_end = has_flag(fold, state->process, FOLDED_ALL_EVENTS);
  ReadLimit limit = READ_TO(is_last ? work->furthest : cut);
  uint64_t steps =
      CLAMP(work->target.events_end / LOOKS_PER_FOLD, FEWEST_STEPS_PER_LOOK, MOST_STEPS_PER_LOOK);
  for (bool halted = true; halted && !work->is_settled;) {
    if (!goes_to_the_end) limit.step = state->figures.now.step + steps;
    halted = replay_advance(fold->playhead->replay, limit);
    if (halted ? has_read_events_before(fold, work->target.events_end) : is_last) settle(fold);
  }
}

static bool is_wanted(const Fold *fold, const Process *process) {
  const Work *work = work_of(fold, process);
  return work->target.files_end && !work->is_visited;
}

static bool wants(void *self, const Process *child) {
  Fold *fold = self;
  Cut fork = child->image->header.fork_cut;
  if (!process_forker(child) || cut_compare(replay_place(fold->playhead->replay), fork) > 0)
    return false;
  approach_target(fold, fork);
  if (!is_wanted(fold, child)) keep_fork(fold, child);
  return is_wanted(fold, child);
}

static void advance(void *self, Cut cut) {
  replay_advance(((Fold *)self)->playhead->replay, READ_TO(cut));
}

static void leave(void *self) {
  Fold *fold = self;
  const Process *process = present(fold);
  approach_target(fold, CUT_AFTER_ALL);
  if (!work_of(fold, process)->is_settled) settle(fold);
  playhead_leave(fold->playhead);
  if (process_forker(process) && work_of(fold, present(fold))->row) keep_fork(fold, process);
}

static void replay_all(Fold *fold) {
  Analysis *analysis = fold->analysis;
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    Process *process = analysis_process(analysis, upid);
    Entry *entry = entry_of(analysis, process);
    entry->has_settled_start = update_has_settled_start(analysis, process);
    if (entry->has_settled_start && fold->order->targets)
      fold->works[upid].target = fold->order->targets[upid];
  }
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    Process *process = analysis_process(analysis, upid);
    if (!is_wanted(fold, process)) continue;
    playhead_seek_fork(fold->playhead, process);
    walk_family(process, &(FamilyWalker){fold, wants, enter, advance, leave});
  }
}

/* ---- The new list ---------------------------------------------------------------------------- */

static FoldedImage *carry_row(const Fold *fold, const Process *process) {
  const FoldedImage *old = process->image->folded;
  FoldedImage *row = folded_image_new(old->image_id, old->name);
  row->flags = old->flags;
  row->trace = folded_writer_carry(fold->writer, file_for(fold, process), old->trace);
  row->buffers = folded_writer_carry(fold->writer, file_for(fold, process), old->buffers);
  row->segment = old->segment;
  row->position = old->position;
  return row;
}

/* Puts the old states that are still needed before the new ones. */
static void carry_states(const Fold *fold, const Process *process, FoldedImage *row) {
  g_autoptr(GHashTable) children = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < process->forks->len; i++) {
    const Process *child = process->forks->pdata[i];
    g_hash_table_insert(children, GSIZE_TO_POINTER(child->image->header.image_id), (void *)child);
  }
  bool is_refolded = row->states->len;
  guint count = 0;
  FOR_EACH_KEPT_STATE(old, process->image->folded) {
    const Process *child = g_hash_table_lookup(children, GSIZE_TO_POINTER(old->child_id));
    bool is_needed = old->kind == KEPT_AT_FORK
                         ? child && needs_parent(fold, child)
                         : !is_refolded || (old->kind == KEPT_AT_SCAN &&
                                            keeps_state_at_scan(fold, process, old->scans));
    if (!is_needed) continue;
    KeptState state = *old;
    state.place = folded_writer_carry(fold->writer, file_for(fold, child ?: process), old->place);
    g_array_insert_val(row->states, count++, state);
  }
}

/* FoldedImage * */
static GPtrArray *list_rows(const Fold *fold) {
  GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)folded_image_free);
  for (Upid upid = 1; upid < fold->analysis->processes->len; upid++) {
    const Process *process = analysis_process(fold->analysis, upid);
    const FoldedImage *old = process->image->folded;
    Work *work = &fold->works[upid];
    if (is_retired(fold, process)) {
      FoldedImage *parent = process->parent ? work_of(fold, process->parent)->row : NULL;
      if (parent) parent->retired_spawns += process->origin == ORIGIN_SPAWN;
      retire_threads(fold->analysis, process);
      continue;
    }
    if (old) {
      work->row = work->row ?: carry_row(fold, process);
      work->row->retired_spawns = old->retired_spawns;
      carry_states(fold, process, work->row);
    }
    if (work->row) g_ptr_array_add(rows, work->row);
  }
  return rows;
}

/* ---- The index, and the whole ---------------------------------------------------------------- */

static bool index_is_ahead(Analysis *analysis, const Process *process, const FoldedImage *row) {
  guint index = 0;
  const Checkpoint *resume = checkpoints_resume_point(analysis, process, &index);
  return resume && resume->point.step > folded_last_state(row)->step && process_is_running(process);
}

/* The replay has named its threads as they were long ago. */
static void restore_threads(Analysis *analysis, const Process *process, const GArray *before) {
  for (guint i = 0; i < process->threads->len; i++) {
    Utid utid = g_array_index(process->threads, Utid, i);
    if (utid < before->len && !g_array_index(before, Thread, utid).is_stray)
      *analysis_thread(analysis, utid) = g_array_index(before, Thread, utid);
  }
}

static void adjust_index(const Fold *fold, const GArray *threads) {
  Analysis *analysis = fold->analysis;
  Store *store = analysis->index->store;
  if (fold->retirees) store_drop_all(store); /* It expects their traces. */
  for (Upid upid = 1; !fold->retirees && upid < analysis->processes->len; upid++) {
    const Process *process = analysis_process(analysis, upid);
    const Work *work = &fold->works[upid];
    if (!work->is_visited) continue;
    if (work->row && index_is_ahead(analysis, process, work->row)) {
      restore_threads(analysis, process, threads);
      checkpoints_drop_up_to(analysis, process, folded_last_state(work->row)->step);
      store_drop_oldest(store, process->image->header.image_id, PART_MEMO, 0);
      stamps_blank(store, process->image);
    } else {
      store_drop_image(store, process->image->header.image_id);
    }
  }
}

static GArray *copy_threads(const Analysis *analysis) {
  GArray *threads = g_array_set_size(g_array_new(false, true, sizeof(Thread)), 1);
  for (Utid utid = 1; utid < analysis->threads->len; utid++)
    g_array_append_vals(threads, analysis_thread(analysis, utid), 1);
  return threads;
}

/* `snapshot` adds to the segment that was the newest when it began. */
static bool is_as_it_was_read(const Image *image) {
  if (image_claimed_scan(image) != UINT32_MAX) return false;
  guint complete = image->parts->len - (image->end.how == ENDING_RUNNING);
  for (guint i = 0; i < complete; i++) {
    const TracePart *part = trace_part(image->parts, i);
    struct stat status;
    if (part->path && (stat(part->path, &status) != 0 || status.st_size != part->status.st_size))
      return false;
  }
  return true;
}

static bool traces_are_as_they_were_read(const Fold *fold) {
  for (Upid upid = 1; fold->order->targets && upid < fold->analysis->processes->len; upid++)
    if (fold->order->targets[upid].files_end &&
        !is_as_it_was_read(analysis_process(fold->analysis, upid)->image))
      return false;
  return true;
}

/* A new list would leave out whatever could not be read of the old one. */
static bool has_every_old_row(const Analysis *analysis, GError **error) {
  const Folded *old = analysis->recording->folded;
  guint count = 0;
  for (Upid upid = 1; upid < analysis->processes->len; upid++)
    count += analysis_process(analysis, upid)->image->folded != NULL;
  return !old || count == old->images->len ||
         fail(error, "cannot fold '%s' any further: it is damaged", old->directory);
}

bool index_reserve(Analysis *analysis) { return store_reserve(analysis->index->store); }

bool index_fold(Analysis *analysis, const FoldOrder *order, GError **error) {
  const Recording *recording = analysis->recording;
  g_autofree Work *works = g_new0(Work, analysis->processes->len);
  g_autoptr(Playhead) playhead = playhead_new(analysis);
  Fold fold = {analysis, order, .playhead = playhead, .works = works};
  if (!has_every_old_row(analysis, error) || !traces_are_as_they_were_read(&fold)) return false;
  g_autoptr(GArray) retired = folded_copy_retired(recording->folded);
  g_autofree const bool *retirees = fold.retirees =
      order->retires ? retire_oldest(analysis, order->may_forget_scan, retired) : NULL;
  if (!order->targets && !retirees) return false;
  g_autoptr(FoldedWriter) writer = fold.writer =
      folded_writer_new(recording->paths[0], recording->folded, recording_owner(recording));
  if (retirees) folded_writer_drop_ended(writer);
  g_autoptr(GArray) threads = copy_threads(analysis);
  g_autoptr(GPtrArray) newcomers = recording_newcomers(recording);
  fold.newcomers = newcomers;
  replay_all(&fold);
  g_autoptr(GPtrArray) rows = list_rows(&fold);
  adjust_index(&fold, threads);
  Folded list = {.names = folded_writer_save(writer, FOLDED_MAIN, index_archive_ids, analysis),
                 .images = rows,
                 .retired = retired};
  if (analysis->refusal || analysis->lacks_traces)
    return fail(error, "cannot fold '%s': it is damaged", recording->paths[0]);
  if (!folded_writer_finish(writer, &list, error) || !traces_are_as_they_were_read(&fold) ||
      !folded_writer_publish(writer, error))
    return false;
  index_commit_fold(analysis, folded_writer_id(writer));
  return true;
}
