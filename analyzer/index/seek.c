#include "index/seek.h"

#include "base/error.h"
#include "index/parts.h"
#include "index/selection.h"

enum {
  SHARE_SPENT_AHEAD = 16, /* Of a whole replay, on each point that may be asked about later. */
  STEPS_PER_KEPT_ROW = 4, /* A checkpoint that saves fewer is not worth its room. */
  FEWEST_STEPS_SPENT_AHEAD = 256 << 10, /* Nobody notices the replay of fewer. */
  STEPS_BETWEEN_LOOKS = 16 << 10,
};

static Replay *replay_of(const Analysis *analysis) { return analysis->index->playhead->replay; }

const ProcessState *index_seek(Analysis *analysis, const Process *process, Point point) {
  if (!playhead_seek(analysis->index->playhead, process, point) && !analysis->refusal)
    analysis_warn_of_changed_trace(analysis, process);
  return replay_state(replay_of(analysis));
}

const ProcessState *index_visit(Analysis *analysis, const Process *process, Point point) {
  Playhead *playhead = analysis->index->playhead;
  const ProcessState *state = index_seek(analysis, process, point);
  uint64_t least = MAX(STEPS_PER_KEPT_ROW * playhead_weight(playhead), FEWEST_STEPS_WORTH_SAVING);
  if (!point.ended && state->figures.now.step == point.step &&
      is_settled(entry_of(analysis, process), point) &&
      checkpoints_steps_to(analysis, process, point) >= least)
    checkpoints_add(analysis, playhead, CHECKPOINT_VISITED, NULL, NULL);
  return state;
}

void index_prepare_visit(Analysis *analysis, const Process *process, Point point) {
  if (process_is_running(process)) return;
  const GArray *list = checkpoints_of(analysis, process);
  uint64_t unfolded = process->figures.now.step - process_detail_start(process).step;
  uint64_t steps = checkpoints_steps_to(analysis, process, point);
  uint64_t weight = 0;
  for (guint i = 0; i < list->len && g_array_index(list, Checkpoint, i).point.step <= point.step;
       i++)
    weight = g_array_index(list, Checkpoint, i).weight;
  if (process_can_reach(process, point) && !store_obstacle(analysis->index->store) &&
      is_settled(entry_of(analysis, process), point) &&
      steps >= MAX(2 * STEPS_PER_KEPT_ROW * weight, FEWEST_STEPS_SPENT_AHEAD) &&
      steps <= unfolded / SHARE_SPENT_AHEAD)
    index_visit(analysis, process, point);
}

const Pages *index_pages(const Analysis *analysis) {
  return &playhead_books(analysis->index->playhead)->pages;
}

void index_play(Analysis *analysis, Point to, const Observer *observers, size_t count) {
  Replay *replay = replay_of(analysis);
  for (size_t i = 0; i < count; i++) replay_watch(replay, observers[i]);
  if (!replay_advance_to(replay, to) && !analysis->refusal)
    analysis_warn_of_changed_trace(analysis, replay_state(replay)->process);
  for (size_t i = 0; i < count; i++) replay_unwatch(replay);
}

void index_play_until(Analysis *analysis, const bool *done, Observer observer) {
  Replay *replay = replay_of(analysis);
  ReadLimit limit = READ_TO(CUT_AFTER_ALL);
  replay_watch(replay, observer);
  do limit.step = replay_state(replay)->figures.now.step + STEPS_BETWEEN_LOOKS;
  while (!*done && replay_advance(replay, limit));
  replay_unwatch(replay);
}

/* As if the blocks that it has were allocated there. */
static void show_live_blocks(const ProcessState *state, const Observer *observer) {
  LiveIterator blocks = live_blocks(state->live, LIVE_OWN);
  for (const Block *block; observer->allocate && (block = live_next(&blocks));)
    if (!observer->filtered || state_selects(state, block))
      observer->allocate(observer->self, state, block, 0);
}

static void walk_detail(Analysis *analysis, const Process *process, const Walker *walkers,
                        size_t count) {
  const Walker *wanting[MAX_WALKERS];
  Observer observers[MAX_WALKERS];
  size_t wanted = 0;
  for (size_t i = 0; i < count; i++)
    if (!walkers[i].wants || walkers[i].wants(analysis, process)) wanting[wanted++] = &walkers[i];
  if (!wanted) return;
  if (process_is_folded(process))
    analysis_warn_of_fold(analysis, process,
                          "its marks, scopes, counters and freed blocks of that time are left out, "
                          "and older blocks have no labels");
  const ProcessState *state = index_seek(analysis, process, process_detail_start(process));
  for (size_t i = 0; i < wanted; i++) {
    observers[i] = wanting[i]->begin(wanting[i]->self, state);
    show_live_blocks(state, &observers[i]);
  }
  index_play(analysis, process->figures.now, observers, wanted);
  for (size_t i = 0; i < wanted; i++)
    if (wanting[i]->end) wanting[i]->end(observers[i].self, state);
}

void index_walk(Analysis *analysis, const Walker *walkers, size_t count) {
  if (!analysis->recording->folded) {
    walk_recording(analysis, walkers, count);
    return;
  }
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  for (guint i = 0; i < processes->len; i++)
    walk_detail(analysis, processes->pdata[i], walkers, count);
}

/* ---- Moments --------------------------------------------------------------------------------- */

/* Goes to the last checkpoint that lies at or before a time and a position. */
static const ProcessState *seek_before(Analysis *analysis, const Process *process, uint64_t time,
                                       uint64_t position) {
  const GArray *list = checkpoints_of(analysis, process);
  const ProcessState *present = replay_state(replay_of(analysis));
  Point best = process_detail_start(process);
  if (best.time > time || best.position > position) analysis_refuse_folded(analysis, process);
  for (guint i = 0; i <= list->len; i++) {
    if (i == list->len && !(present && present->process == process)) break;
    Point point = i < list->len ? g_array_index(list, Checkpoint, i).point : present->figures.now;
    if (point.time <= time && point.position < position && point_precedes(best, point))
      best = point;
  }
  return index_seek(analysis, process, best);
}

static void archive_point(void *point, Archive *archive) { ARCHIVE(archive, *(Point *)point); }

static bool locate_time(Analysis *analysis, const Process *process, uint64_t elapsed,
                        Point *point) {
  ReadLimit limit = READ_TO(CUT_AFTER_ALL);
  limit.time = analysis->start_time + MIN(elapsed, MAX_TIME);
  Point end = *point = process->figures.now;
  if (limit.time < process_start(process).time || limit.time >= end.time)
    return limit.time == end.time;
  Memo memo = {"time", limit.time, end};
  if (index_recall(analysis, process, memo, archive_point, point)) return true;
  const ProcessState *state = seek_before(analysis, process, limit.time, UINT64_MAX);
  uint64_t first_step = state->figures.now.step;
  replay_advance(replay_of(analysis), limit);
  *point = state->figures.now;
  if (point->step - first_step >= FEWEST_STEPS_WORTH_SAVING)
    index_remember(analysis, process, memo, archive_point, point);
  return true;
}

/* No step takes less than no event, so going on by the events that are left never passes it by
 * more than one record. */
static bool locate_position(Analysis *analysis, const Process *process, uint64_t position,
                            Point *point) {
  if (position > process->figures.now.position) return false;
  const ProcessState *state = seek_before(analysis, process, UINT64_MAX, position);
  ReadLimit limit = READ_TO(CUT_AFTER_ALL);
  for (bool halted = true; halted && state->figures.now.position < position;) {
    limit.step = state->figures.now.step + (position - state->figures.now.position);
    halted = replay_advance(replay_of(analysis), limit);
  }
  *point = state->figures.now;
  return true;
}

static void count_mark(void *self, const ProcessState *state, const Note *note) {
  MarkPoint *last = self;
  if (note->kind == NOTE_MARK && note->name == last->name)
    *last = (MarkPoint){last->name, last->number + 1, state->figures.now};
}

static bool locate_mark(Analysis *analysis, const Process *process, const Moment *moment,
                        Point *point) {
  g_autoptr(Marks) marks = index_marks(analysis, process);
  const MarkPoint *listed =
      marks_find(marks, analysis_intern_name(analysis, moment->name), moment->value);
  if (!listed) return false;
  MarkPoint last = *listed;
  if (last.number < moment->value) {
    Replay *replay = replay_of(analysis);
    ReadLimit limit = READ_TO(CUT_AFTER_ALL);
    limit.after_mark = true;
    index_seek(analysis, process, last.point);
    replay_watch(replay, (Observer){.self = &last, .note = count_mark});
    while (last.number < moment->value && replay_advance(replay, limit)) continue;
    replay_unwatch(replay);
  }
  *point = last.point;
  return last.number == moment->value;
}

bool index_locate(Analysis *analysis, const Process *process, const Moment *moment, Point *point) {
  switch (moment->kind) {
  case MOMENT_START: *point = process_start(process); return true;
  case MOMENT_END: *point = process->figures.now; return true;
  case MOMENT_PEAK: *point = index_peak(analysis, process, process->figures.now).point; return true;
  case MOMENT_TIME: return locate_time(analysis, process, moment->value, point);
  case MOMENT_MARK: return locate_mark(analysis, process, moment, point);
  case MOMENT_SNAPSHOT:
    if (!process_keeps_scan(process, MIN(moment->value, UINT_MAX)))
      analysis_refuse_folded(analysis, process);
    return index_scan_point(analysis, process, MIN(moment->value, UINT_MAX), point);
  default: return locate_position(analysis, process, moment->value, point);
  }
}

void index_refuse_moment(const Moment *moment, GError **error) {
  static const char *const hints[] = {
      [MOMENT_TIME] = "no process was running then",
      [MOMENT_MARK] =
          "a moment is peak, end, a time with its unit such as 1.5s, a mark's name or snapshot:N",
      [MOMENT_SNAPSHOT] = "there are fewer scans, or it is damaged",
      [MOMENT_POSITION] = "there are fewer events"};
  g_autofree char *name = moment_describe(moment);
  fail(error, "the recording does not reach %s: %s", name, hints[moment->kind]);
}

GArray *index_arrivals(Analysis *analysis, const Moment *moment, GError **error) {
  index_update(analysis, NULL);
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  g_autoptr(GArray) arrivals = g_array_new(false, false, sizeof(Arrival));
  for (guint i = 0; i < processes->len; i++) {
    Arrival arrival = {.process = processes->pdata[i]};
    if (index_locate(analysis, arrival.process, moment, &arrival.point))
      g_array_append_val(arrivals, arrival);
  }
  if (arrivals->len) return g_steal_pointer(&arrivals);
  index_refuse_moment(moment, error);
  return NULL;
}
