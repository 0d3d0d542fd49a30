/* Calls observers at the moments that they asked for. */
#include "replay/run.h"

#include <string.h>

static void find_next(Run *run) {
  run->next_position = run->next_time = UINT64_MAX;
  for (guint i = 0; i < run->pending->len; i++) {
    const Moment *moment = &g_array_index(run->pending, Pending, i).moment;
    if (moment->kind == MOMENT_POSITION)
      run->next_position = MIN(run->next_position, moment->value);
    if (moment->kind == MOMENT_TIME) run->next_time = MIN(run->next_time, moment->value);
  }
}

void run_expect_moment(Run *run, Pending pending) {
  Moment *moment = &pending.moment;
  if (moment->upid && moment->upid != run->process->upid) return;
  if (moment->kind == MOMENT_START) *moment = (Moment){.kind = MOMENT_POSITION};
  if (moment->kind == MOMENT_TIME) {
    /* The first process starts at 0, so that moment is always reached. */
    moment->value = run->analysis->start_time + MIN(moment->value, MAX_TIME);
    if (moment->value < run->process->image->header.start_time) return;
    run->next_time = MIN(run->next_time, moment->value);
  }
  if (moment->kind == MOMENT_POSITION) run->next_position = MIN(run->next_position, moment->value);
  g_array_append_val(run->pending, pending);
}

static bool is_due(Moment *moment, MomentKind kind, uint64_t value, const char *name) {
  if (moment->kind != kind) return false;
  if (kind == MOMENT_MARK) return strcmp(moment->name, name) == 0 && --moment->value == 0;
  return moment->value <= value;
}

void run_reach(Run *run, MomentKind kind, uint64_t value, const char *name) {
  guint kept = 0;
  for (guint i = 0; i < run->pending->len; i++) {
    Pending pending = g_array_index(run->pending, Pending, i);
    if (!is_due(&pending.moment, kind, value, name)) {
      g_array_index(run->pending, Pending, kept++) = pending;
      continue;
    }
    const Watcher *watcher = pending.watcher;
    *pending.reached = true;
    if (watcher->observer->moment)
      watcher->observer->moment(watcher->state, run->process, run->live, pending.index);
  }
  g_array_set_size(run->pending, kept);
  find_next(run);
}
