#include "index/level_history.h"

enum {
  MERGED_WINDOWS = MAX_WINDOWS / 2,
  LONGEST_TICK_NS = 10 * 1000 * 1000,
  PAUSES_PER_RUN = 16, /* A lone pause counts for at most this fraction of the run so far. */
  HALF_TRUSTED_NS = 150 * 1000 * 1000, /* In so short a run, time has half of its weight. */
};
static const double TIME_WEIGHT = 0.85;

static void lower_dip(LevelShift *shift, Amount level) {
  if ((int64_t)level.bytes < (int64_t)shift->dip.bytes) shift->dip = level;
}

/* Takes the current rows, and leaves none. */
static GArray *take_changes(StackRows *shifts) {
  GArray *changes = g_array_new(FALSE, FALSE, sizeof(LevelChange));
  for (size_t i = 0; i < stack_rows_count(shifts); i++) {
    LevelChange change = {0};
    change.shift = *(LevelShift *)stack_rows_at(shifts, i, &change.stack);
    if (change.shift.net.bytes || change.shift.net.blocks || change.shift.dip.bytes)
      g_array_append_val(changes, change);
  }
  stack_rows_leave(shifts);
  stack_rows_enter(shifts);
  return changes;
}

/* Adds a later window's changes to the current rows, and frees them. */
static void apply_changes(StackRows *shifts, GArray *changes) {
  for (guint i = 0; i < changes->len; i++) {
    const LevelChange *later = &g_array_index(changes, LevelChange, i);
    LevelShift *shift = stack_rows_get(shifts, later->stack);
    Amount low = shift->net;
    amount_add(&low, later->shift.dip);
    lower_dip(shift, low);
    amount_add(&shift->net, later->shift.net);
  }
  g_array_unref(changes);
}

static LevelWindow merge_windows(StackRows *shifts, const LevelWindow *windows, size_t count) {
  if (count == 1) return *windows;
  LevelWindow merged = {.start_time = windows->start_time};
  for (size_t i = 0; i < count; i++) {
    merged.allocations += windows[i].allocations;
    merged.busy_time += windows[i].busy_time;
    apply_changes(shifts, windows[i].changes);
  }
  merged.changes = take_changes(shifts);
  return merged;
}

static uint64_t total_allocations(const LevelHistory *history) {
  uint64_t allocations = 0;
  for (size_t i = 0; i < history->count; i++) allocations += history->windows[i].allocations;
  return allocations;
}

void level_history_progress(const LevelHistory *history, double progress[static MAX_WINDOWS + 1]) {
  double weight = TIME_WEIGHT * history->busy_time / (history->busy_time + HALF_TRUSTED_NS);
  double per_nanosecond = weight / MAX(history->busy_time, 1);
  double per_allocation = (1 - weight) / MAX(total_allocations(history), 1);
  progress[0] = 0;
  for (size_t i = 0; i < history->count; i++) {
    const LevelWindow *window = &history->windows[i];
    progress[i + 1] =
        progress[i] + window->busy_time * per_nanosecond + window->allocations * per_allocation;
  }
}

/* Merges the windows that begin in the same MERGED_WINDOWS'th of the run. */
static void coarsen(LevelHistory *history) {
  double progress[MAX_WINDOWS + 1] = {0};
  level_history_progress(history, progress);
  size_t kept = 0;
  for (size_t first = 0, end = 0; first < history->count; first = end) {
    int part = (int)(progress[first] * MERGED_WINDOWS);
    while (end < history->count && (int)(progress[end] * MERGED_WINDOWS) == part) end++;
    history->windows[kept++] =
        merge_windows(history->shifts, history->windows + first, end - first);
  }
  history->count = kept;
  history->allocations_per_window = total_allocations(history) / MERGED_WINDOWS + 1;
  history->time_per_window = history->busy_time / MERGED_WINDOWS + 1;
}

static G_GNUC_NO_INLINE void next_window(LevelHistory *history) {
  history->windows[history->count++].changes = take_changes(history->shifts);
  if (history->count == MAX_WINDOWS) coarsen(history);
  history->windows[history->count] = (LevelWindow){.start_time = history->time};
}

/* A server may idle for hours, which says nothing about what a request leaves behind. Pauses that
 * keep coming are its normal pace, and soon count in full. */
static G_GNUC_NO_INLINE void advance_clock(LevelHistory *history, uint64_t time) {
  LevelWindow *window = &history->windows[history->count];
  if (!window->start_time) window->start_time = history->time = time;
  uint64_t allowed = MAX(history->pause_allowance, history->busy_time / PAUSES_PER_RUN);
  uint64_t busy = MIN(time - history->time, MAX(allowed, LONGEST_TICK_NS));
  history->pause_allowance = MAX(history->pause_allowance - history->pause_allowance / 8, 2 * busy);
  history->busy_time += busy;
  window->busy_time += busy;
  history->time = time;
}

void level_history_begin(LevelHistory *history, StackRows *shifts) {
  *history = (LevelHistory){.shifts = shifts, .allocations_per_window = 1, .time_per_window = 1};
  stack_rows_enter(shifts);
}

void level_history_allocate(LevelHistory *history, StackId stack, Amount amount, uint64_t time) {
  LevelShift *shift = stack_rows_get(history->shifts, stack);
  amount_add(&shift->net, amount);
  lower_dip(shift, shift->net);
  if (G_UNLIKELY(time > history->time)) advance_clock(history, time);
  LevelWindow *window = &history->windows[history->count];
  if (G_UNLIKELY(++window->allocations >= history->allocations_per_window ||
                 window->busy_time >= history->time_per_window))
    next_window(history);
}

GPtrArray *level_history_finish(LevelHistory *history) {
  history->windows[history->count++].changes = take_changes(history->shifts);
  GPtrArray *heads = g_ptr_array_new();
  for (size_t window = 0; window < history->count; window++) {
    GArray *changes = history->windows[window].changes;
    for (guint i = 0; i < changes->len; i++) {
      LevelChange *change = &g_array_index(changes, LevelChange, i);
      /* The rows are free by now, so one lends a field to hold the stack's place in `heads`. */
      LevelShift *row = stack_rows_get(history->shifts, change->stack);
      if (!row->net.blocks) {
        g_ptr_array_add(heads, NULL);
        row->net.blocks = heads->len;
      }
      change->window = (uint32_t)window;
      change->next = heads->pdata[row->net.blocks - 1];
      heads->pdata[row->net.blocks - 1] = change;
    }
  }
  stack_rows_leave(history->shifts);
  return heads;
}

void level_history_clear(LevelHistory *history) {
  for (size_t i = 0; i < history->count; i++) g_array_unref(history->windows[i].changes);
  history->count = 0;
}
