#include "replay/walk.h"

typedef struct {
  const Process *process;
  guint next_fork;
} Visit;

/* A stack of our own, since a chain of forks can be deeper than the C stack. */
void walk_family(Process *first, const FamilyWalker *walker) {
  g_autoptr(GArray) visits = g_array_new(false, false, sizeof(Visit));
  walker->enter(walker->self, first);
  g_array_append_val(visits, ((Visit){first, 0}));
  while (visits->len) {
    Visit *visit = &g_array_index(visits, Visit, visits->len - 1);
    if (visit->next_fork == visit->process->forks->len) {
      walker->leave(walker->self);
      g_array_set_size(visits, visits->len - 1);
      continue;
    }
    Process *child = visit->process->forks->pdata[visit->next_fork++];
    if (!walker->wants(walker->self, child)) continue;
    walker->advance(walker->self, child->image->header.fork_cut);
    walker->enter(walker->self, child);
    g_array_append_val(visits, ((Visit){child, 0}));
  }
}

typedef struct {
  bool entered;
  bool wanted[MAX_WALKERS];
  void *observers[MAX_WALKERS]; /* The `self` of each. */
} Stop;

typedef struct {
  Replay *replay;
  const Walker *walkers;
  size_t count;
  Stop *stops; /* By Upid. */
} Walk;

static bool is_entered(void *self, const Process *child) {
  return ((Walk *)self)->stops[child->upid].entered;
}

static void enter(void *self, Process *process) {
  Walk *walk = self;
  Stop *stop = &walk->stops[process->upid];
  replay_enter(walk->replay, process, false);
  for (size_t i = 0; i < walk->count; i++) {
    if (!stop->wanted[i]) continue;
    Observer observer = walk->walkers[i].begin(walk->walkers[i].self, replay_state(walk->replay));
    replay_watch(walk->replay, observer);
    stop->observers[i] = observer.self;
  }
}

static void advance(void *self, Cut cut) { replay_advance(((Walk *)self)->replay, READ_TO(cut)); }

static void leave(void *self) {
  Walk *walk = self;
  const ProcessState *state = replay_state(walk->replay);
  const Stop *stop = &walk->stops[state->process->upid];
  for (size_t i = 0; i < walk->count; i++) {
    if (!stop->wanted[i]) continue;
    if (!state->figures.now.ended && !replay_advance_to(walk->replay, state->process->figures.now))
      analysis_warn_of_changed_trace(state->analysis, state->process);
    if (walk->walkers[i].end) walk->walkers[i].end(stop->observers[i], state);
  }
  replay_leave(walk->replay);
}

static void plan_stop(Walk *walk, Analysis *analysis, const Process *process) {
  for (size_t i = 0; i < walk->count; i++) {
    if (walk->walkers[i].wants && !walk->walkers[i].wants(analysis, process)) continue;
    walk->stops[process->upid].wanted[i] = true;
    for (const Process *at = process; at && !is_entered(walk, at); at = process_forker(at))
      walk->stops[at->upid].entered = true;
  }
}

void walk_recording(Analysis *analysis, const Walker *walkers, size_t count) {
  g_assert(count <= MAX_WALKERS);
  g_autoptr(Replay) replay = replay_new(analysis);
  g_autofree Stop *stops = g_new0(Stop, analysis->processes->len);
  Walk walk = {replay, walkers, count, stops};
  g_autoptr(GPtrArray) selected = analysis_selected(analysis);
  for (guint i = 0; i < selected->len; i++) plan_stop(&walk, analysis, selected->pdata[i]);

  FamilyWalker family = {&walk, is_entered, enter, advance, leave};
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    Process *process = analysis_process(analysis, upid);
    if (stops[upid].entered && !process_forker(process)) walk_family(process, &family);
  }
}
