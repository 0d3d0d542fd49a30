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
  Replay *replay;
  const Walker *walker;
  GPtrArray *selves; /* Of the observer of each process that has been entered. */
} Walk;

static bool is_needed(void *self G_GNUC_UNUSED, const Process *child) { return child->needed; }

static void enter(void *self, Process *process) {
  Walk *walk = self;
  replay_enter(walk->replay, process, false);
  if (!process->selected) return;
  Observer observer = walk->walker->begin(walk->walker->self, replay_state(walk->replay));
  replay_watch(walk->replay, observer);
  g_ptr_array_add(walk->selves, observer.self);
}

static void advance(void *self, Cut cut) { replay_advance(((Walk *)self)->replay, READ_TO(cut)); }

static void leave(void *self) {
  Walk *walk = self;
  const ProcessState *state = replay_state(walk->replay);
  if (state->process->selected) {
    if (!replay_advance_to(walk->replay, state->process->figures.now))
      analysis_warn_of_changed_trace(state->analysis, state->process);
    void *observer_self = g_ptr_array_steal_index(walk->selves, walk->selves->len - 1);
    if (walk->walker->end) walk->walker->end(observer_self, state);
  }
  replay_leave(walk->replay);
}

void walk_recording(Analysis *analysis, const Walker *walker) {
  g_autoptr(Replay) replay = replay_new(analysis);
  g_autoptr(GPtrArray) selves = g_ptr_array_new();
  FamilyWalker family = {&(Walk){replay, walker, selves}, is_needed, enter, advance, leave};
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    Process *process = analysis_process(analysis, upid);
    if (process->needed && !process_forker(process)) walk_family(process, &family);
  }
}
