/* The list of each process's checkpoints. */
#include "index/parts.h"

enum { MOST_VISITED = 16 };

static Checkpoint *checkpoint_at(const GArray *list, guint index) {
  return &g_array_index(list, Checkpoint, index);
}

static void archive_list(void *list, Archive *archive) { archive_array(archive, list); }

static guint count_kept(const Process *process) {
  return process_is_folded(process) ? process->image->folded->states->len : 0;
}

static void prepend_kept(GArray *list, const Process *process) {
  g_autoptr(GArray) kept = g_array_new(false, false, sizeof(Checkpoint));
  FOR_EACH_KEPT_STATE(state, process->image->folded)
    g_array_append_val(kept, ((Checkpoint){point_of_kept(state), state->cut.key, state->cut.offset,
                                           state->cut.stream, CHECKPOINT_KEPT, state->weight, 0}));
  g_array_prepend_vals(list, kept->data, kept->len);
}

GArray *checkpoints_of(Analysis *analysis, const Process *process) {
  Entry *entry = entry_of(analysis, process);
  if (entry->checkpoints) return entry->checkpoints;
  entry->checkpoints = g_array_new(false, false, sizeof(Checkpoint));
  if (!store_load(analysis->index->store, part_name(process, PART_CHECKPOINTS, 0), archive_list,
                  entry->checkpoints))
    g_array_set_size(entry->checkpoints, 0);
  if (process_is_folded(process)) prepend_kept(entry->checkpoints, process);
  return entry->checkpoints;
}

static void save_list(Analysis *analysis, const Process *process) {
  g_autoptr(GArray) own = g_array_copy(checkpoints_of(analysis, process));
  g_array_remove_range(own, 0, count_kept(process));
  store_save(analysis->index->store, part_name(process, PART_CHECKPOINTS, 0), KEEP_IN_FILE,
             archive_list, own);
}

PartName checkpoint_part(const Process *process, const Checkpoint *checkpoint) {
  return checkpoint->kind == CHECKPOINT_RESUME
             ? part_name(process, PART_RESUME, 0)
             : part_name(process, PART_CHECKPOINT, checkpoint->number);
}

uint64_t checkpoints_steps_to(Analysis *analysis, const Process *process, Point point) {
  const GArray *list = checkpoints_of(analysis, process);
  for (guint i = list->len; i-- > 0;) {
    const Checkpoint *checkpoint = checkpoint_at(list, i);
    if (checkpoint->kind != CHECKPOINT_RESUME && !point_precedes(point, checkpoint->point))
      return point.step - checkpoint->point.step;
  }
  return point.step;
}

static void drop(Analysis *analysis, const Process *process, guint index) {
  GArray *list = checkpoints_of(analysis, process);
  store_drop(analysis->index->store, checkpoint_part(process, checkpoint_at(list, index)));
  g_array_remove_index(list, index);
}

void checkpoints_remove(Analysis *analysis, const Process *process, guint index) {
  drop(analysis, process, index);
  save_list(analysis, process);
}

const Checkpoint *checkpoints_resume_point(Analysis *analysis, const Process *process,
                                           guint *index) {
  const GArray *list = checkpoints_of(analysis, process);
  for (*index = 0; *index < list->len; ++*index)
    if (checkpoint_at(list, *index)->kind == CHECKPOINT_RESUME) return checkpoint_at(list, *index);
  return NULL;
}

void checkpoints_drop_up_to(Analysis *analysis, const Process *process, uint64_t step) {
  const GArray *list = checkpoints_of(analysis, process);
  guint first = count_kept(process);
  while (first < list->len && checkpoint_at(list, first)->point.step <= step)
    drop(analysis, process, first);
  save_list(analysis, process);
}

/* Makes room for one more of a kind of which there may be `most`. Returns the next free number. */
static uint64_t make_room(Analysis *analysis, const Process *process, CheckpointKind kind,
                          guint most) {
  const GArray *list = checkpoints_of(analysis, process);
  uint64_t highest = 0;
  guint count = 0, oldest = 0;
  for (guint i = 0; i < list->len; i++) {
    const Checkpoint *checkpoint = checkpoint_at(list, i);
    highest = MAX(highest, checkpoint->number);
    if (checkpoint->kind != kind) continue;
    if (!count++ || checkpoint->number < checkpoint_at(list, oldest)->number) oldest = i;
  }
  if (count >= most) drop(analysis, process, oldest);
  return highest + 1;
}

void checkpoints_add(Analysis *analysis, Playhead *playhead, CheckpointKind kind, Archiver save,
                     void *subject) {
  const ProcessState *state = playhead_state(playhead);
  const Process *process = state->process;
  bool is_optional = kind == CHECKPOINT_REGULAR || kind == CHECKPOINT_VISITED;
  if (is_optional && store_is_crowded(analysis->index->store)) return;
  guint most = kind == CHECKPOINT_RESUME ? 1 : kind == CHECKPOINT_VISITED ? MOST_VISITED : UINT_MAX;
  Cut place = replay_place(playhead->replay);
  Checkpoint added = {state->figures.now,
                      place.key,
                      place.offset,
                      place.stream,
                      kind,
                      playhead_weight(playhead),
                      make_room(analysis, process, kind, most)};
  store_save(analysis->index->store, checkpoint_part(process, &added), KEEP_IN_FILE,
             save ?: playhead_archive, save ? subject : playhead);

  GArray *list = checkpoints_of(analysis, process);
  guint index = list->len;
  while (index > count_kept(process) &&
         point_precedes(added.point, checkpoint_at(list, index - 1)->point))
    index--;
  g_array_insert_val(list, index, added);
  save_list(analysis, process);
}

void checkpoints_thin(Analysis *analysis, const Process *process, uint64_t widest_gap) {
  const GArray *list = checkpoints_of(analysis, process);
  guint before = list->len;
  uint64_t kept_step = 0;
  for (guint i = 0; i + 1 < list->len;) {
    const Checkpoint *checkpoint = checkpoint_at(list, i);
    bool lasts = checkpoint[1].kind <= CHECKPOINT_LANDMARK;
    if (checkpoint->kind == CHECKPOINT_REGULAR && lasts &&
        checkpoint[1].point.step - kept_step <= widest_gap) {
      drop(analysis, process, i);
      continue;
    }
    if (checkpoint->kind <= CHECKPOINT_LANDMARK) kept_step = checkpoint->point.step;
    i++;
  }
  if (list->len < before) save_list(analysis, process);
}
