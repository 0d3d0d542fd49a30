#include "index/parts.h"
#include "replay/inner_loop.h"

/* ---- Keeping the books ----------------------------------------------------------------------- */

ALWAYS_INLINE void book_allocation(void *self, const ProcessState *state, const Block *block,
                                   Move move, LabelId label G_GNUC_UNUSED) {
  Books *books = self;
  tally_allocate(&books->tally, block, move.amount);
  if (books->history)
    account_allocate(history_account(books->history, state, move.kind), state, block, move.amount);
  pages_allocate(&books->pages, block, move.kind, move.thread);
}

ALWAYS_INLINE void book_release(void *self, const ProcessState *state, const Block *block,
                                Move move, Release release) {
  Books *books = self;
  tally_release(&books->tally, block, &release, move.amount);
  if (books->history)
    account_release(history_account(books->history, state, move.kind), block, move.amount);
  pages_release(&books->pages, state, block, move.kind);
}

static void book_batch(void *self, Run *run, const Batch *batch) {
  apply_batch(run, batch, self, book_allocation, book_release);
}

static void on_allocate(void *self, const ProcessState *state, const Block *block, LabelId label) {
  book_allocation(self, state, block, move_of(state, block, state_bin(state, block)->thread),
                  label);
}

static void on_release(void *self, const ProcessState *state, const Block *block,
                       const Release *release) {
  book_release(self, state, block, move_of(state, block, release->thread), *release);
}

static void on_release_inherited(void *self, const ProcessState *state, const Block *block) {
  pages_release(&((Books *)self)->pages, state, block, heap_kind(block->heap));
}

static void on_note(void *self, const ProcessState *state, const Note *note) {
  Books *books = self;
  if (books->history) history_note(books->history, &books->pages, state, note);
  pages_note(&books->pages, state, note);
}

static void on_scan(void *self, const ProcessState *state, const Scan *scan) {
  Books *books = self;
  if (books->history) history_scan(books->history, &books->pages, state, scan);
}

static void free_books(void *data) {
  Books *books = data;
  tally_clear(&books->tally);
  pages_clear(&books->pages);
  g_clear_pointer(&books->history, history_free);
  g_free(books);
}

Playhead *playhead_new(Analysis *analysis) {
  Playhead *playhead = g_new(Playhead, 1);
  *playhead =
      (Playhead){analysis, replay_new(analysis), g_ptr_array_new_with_free_func(free_books)};
  return playhead;
}

void playhead_free(Playhead *playhead) {
  replay_free(playhead->replay);
  g_ptr_array_unref(playhead->books);
  g_free(playhead);
}

void playhead_enter(Playhead *playhead, const Process *process, bool for_index) {
  const Pages *parents = playhead->books->len ? &playhead_books(playhead)->pages : NULL;
  replay_enter(playhead->replay, analysis_process(playhead->analysis, process->upid), for_index);
  Books *books = g_new(Books, 1);
  *books = (Books){tally_new(playhead_state(playhead)->live), pages_new(process, parents),
                   for_index ? history_new(process) : NULL};
  g_ptr_array_add(playhead->books, books);
  replay_watch(playhead->replay, (Observer){.self = books,
                                            .allocate = on_allocate,
                                            .release = on_release,
                                            .release_inherited = on_release_inherited,
                                            .apply_batch = book_batch,
                                            .note = on_note,
                                            .scan = on_scan});
}

void playhead_leave(Playhead *playhead) {
  replay_leave(playhead->replay);
  g_ptr_array_set_size(playhead->books, (int)playhead->books->len - 1);
}

uint64_t playhead_weight(const Playhead *playhead) {
  return replay_weight(playhead->replay) + pages_weight(&playhead_books(playhead)->pages);
}

void playhead_archive(void *self, Archive *archive) {
  Playhead *playhead = self;
  Books *books = playhead_books(playhead);
  replay_archive(playhead->replay, archive);
  books->tally.first = live_first_own_bin(playhead_state(playhead)->live);
  tally_archive(&books->tally, playhead_state(playhead)->live, archive);
  pages_archive(&books->pages, playhead->analysis, archive);
}

void playhead_archive_with_history(void *self, Archive *archive) {
  Playhead *playhead = self;
  playhead_archive(playhead, archive);
  if (!archive->failed)
    history_archive(playhead_books(playhead)->history, playhead_state(playhead), archive);
}

static bool enter_at_kept(Playhead *playhead, const Process *process, const KeptState *state,
                          bool for_index) {
  playhead_enter(playhead, process, for_index);
  if (replay_load_kept(playhead->replay, state,
                       for_index ? playhead_archive_with_history : playhead_archive, playhead))
    return true;
  playhead_leave(playhead);
  playhead_enter(playhead, process, for_index);
  replay_give_up(playhead->replay);
  return false;
}

void playhead_enter_at_fold(Playhead *playhead, const Process *process) {
  if (process_is_folded(process))
    enter_at_kept(playhead, process, folded_last_state(process->image->folded), true);
  else
    playhead_enter(playhead, process, true);
}

/* ---- Seeking --------------------------------------------------------------------------------- */

/* The fork of `child` or, with none, the point. */
typedef struct {
  const Process *child;
  Point point;
} Goal;

static bool is_past(Goal goal, Point point, Cut place) {
  return goal.child ? cut_compare(place, goal.child->image->header.fork_cut) > 0
                    : point_precedes(goal.point, point);
}

/* The index of the last one that is not past the goal, or -1. */
static int nearest_checkpoint(const GArray *list, Goal goal) {
  int index = (int)list->len;
  while (index-- > 0) {
    const Checkpoint *at = &g_array_index(list, Checkpoint, index);
    if (!is_past(goal, at->point, (Cut){at->key, at->stream, at->offset})) break;
  }
  return index;
}

static bool is_better(const Playhead *playhead, const Checkpoint *checkpoint) {
  const ProcessState *state = playhead_state(playhead);
  Point now = state->figures.now;
  if (replay_can_go_on(playhead->replay))
    return checkpoint->point.step > now.step + STEPS_PER_RESTORED_ROW * checkpoint->weight;
  return point_precedes(now, checkpoint->point) ||
         !point_precedes(checkpoint->point, process_detail_start(state->process));
}

/* Enters the process as near to the goal as is worth it, unless it is there already. */
static void approach(Playhead *playhead, const Process *process, bool is_entered, Goal goal) {
  Analysis *analysis = playhead->analysis;
  const GArray *list = checkpoints_of(analysis, process);
  for (;;) {
    int index = nearest_checkpoint(list, goal);
    const Checkpoint *nearest = index < 0 ? NULL : &g_array_index(list, Checkpoint, index);
    if (is_entered) {
      Point now = playhead_state(playhead)->figures.now;
      if (!(nearest && is_better(playhead, nearest)) &&
          !is_past(goal, now, replay_place(playhead->replay)))
        return;
      playhead_leave(playhead);
    }
    if (nearest && nearest->kind == CHECKPOINT_KEPT) {
      const KeptState *kept = &g_array_index(process->image->folded->states, KeptState, index);
      if (!enter_at_kept(playhead, process, kept, false))
        analysis_warn_of_changed_trace(analysis, process);
      return;
    }
    playhead_enter(playhead, process, false);
    if (!nearest || store_load(analysis->index->store, checkpoint_part(process, nearest),
                               playhead_archive, playhead))
      return;
    playhead_leave(playhead);
    checkpoints_remove(analysis, process, index);
    is_entered = false;
  }
}

/* The process and the ancestors that it was forked from, the oldest last. */
static GPtrArray *line_of(const Process *process) {
  GPtrArray *line = g_ptr_array_new();
  for (; process; process = process_forker(process)) g_ptr_array_add(line, (void *)process);
  return line;
}

/* Leaves the processes that are not in the line. */
static void leave_others(Playhead *playhead, const GPtrArray *line) {
  for (guint depth; (depth = playhead->books->len);) {
    if (depth <= line->len && playhead_state(playhead)->process == line->pdata[line->len - depth])
      break;
    playhead_leave(playhead);
  }
}

/* Every entered process but the last stands at the fork of the next. */
static void approach_in_line(Playhead *playhead, const Process *process, Goal goal) {
  g_autoptr(GPtrArray) line = line_of(process);
  leave_others(playhead, line);
  for (guint depth = MAX(playhead->books->len, 1); depth <= line->len; depth++) {
    guint index = line->len - depth;
    Goal next = index ? (Goal){.child = line->pdata[index - 1]} : goal;
    approach(playhead, line->pdata[index], depth == playhead->books->len, next);
    if (next.child && replay_can_go_on(playhead->replay))
      replay_advance(playhead->replay, READ_TO(next.child->image->header.fork_cut));
  }
}

void playhead_seek_fork(Playhead *playhead, const Process *process) {
  approach_in_line(playhead, process_forker(process), (Goal){.child = process});
}

bool playhead_seek(Playhead *playhead, const Process *process, Point point) {
  approach_in_line(playhead, process, (Goal){.point = point});
  return replay_advance_to(playhead->replay, point);
}
