#include "index/windows.h"

#include <math.h>

enum {
  MERGED_WINDOWS = MAX_WINDOWS / 2,
  LONGEST_TICK_NS = 10 * 1000 * 1000,
  PAUSES_PER_RUN = 16, /* A lone pause counts for at most this fraction of the run so far. */
  HALF_TRUSTED_NS = 150 * 1000 * 1000, /* In so short a run, time has half of its weight. */
};
static const double TIME_WEIGHT = 0.85;

Windows *windows_new(BinId first_group, Point start) {
  Windows *windows = g_new(Windows, 1);
  *windows = (Windows){
      .ended = g_array_new(false, false, sizeof(Window)),
      .first_group = first_group,
      .pace = {.open.high.point = start, .allocations_per_window = 1, .time_per_window = 1}};
  return windows;
}

void windows_free(Windows *windows) {
  g_array_unref(windows->ended);
  for (size_t i = 0; i < MAX_WINDOWS; i++) changes_clear(&windows->changes[i]);
  vector_clear(&windows->open_changes);
  vector_clear(&windows->open_of_group);
  g_free(windows);
}

size_t windows_highest(const Windows *windows) {
  size_t highest = 0;
  for (size_t i = 1; i < windows_count(windows); i++)
    if (windows_at(windows, i)->high.amount.bytes > windows_at(windows, highest)->high.amount.bytes)
      highest = i;
  return highest;
}

/* ---- The open window's changes --------------------------------------------------------------- */

static uint32_t *place_of(Windows *windows, BinId group) {
  return VECTOR_AT(&windows->open_of_group, uint32_t, group - windows->first_group);
}

uint32_t windows_open_change(Windows *windows, BinId group) {
  *VECTOR_AT(&windows->open_changes, Change, windows->open_count++) =
      (Change){.group = group, .highs = windows->pace.highs};
  windows->pace.open.groups = MAX(windows->pace.open.groups, group - windows->first_group + 1);
  return *place_of(windows, group) = windows->open_count;
}

/* Leaves none. */
static Changes take_changes(Windows *windows) {
  Change *open = windows->open_changes.items;
  for (uint32_t i = 0; i < windows->open_count; i++) {
    windows_change(windows, open[i].group)->highs = 0;
    *place_of(windows, open[i].group) = 0;
  }
  Changes changes = changes_new(windows->open_count);
  changes_add(&changes, open, windows->open_count);
  windows->open_count = 0;
  return changes;
}

static void sum_changes(Windows *windows, size_t index) {
  Window *window = &g_array_index(windows->ended, Window, index);
  window->net = window->dip = (Amount){0};
  FOR_EACH_CHANGE(change, windows, index) {
    amount_add(&window->net, change->net);
    amount_add(&window->dip, change->dip);
  }
}

void windows_keep_groups(Windows *windows, bool (*is_kept)(const void *self, BinId group),
                         const void *self) {
  for (size_t i = 0; i < windows_count(windows); i++) {
    changes_keep(&windows->changes[i], is_kept, self);
    sum_changes(windows, i);
  }
}

/* ---- Merging --------------------------------------------------------------------------------- */

static Amount sum_of(Amount a, Amount b) {
  return (Amount){a.bytes + b.bytes, a.blocks + b.blocks};
}

/* Adds an ended window to `merged`, whose changes are the open ones. */
static void absorb(Windows *windows, Window *merged, size_t index) {
  const Window *later = windows_at(windows, index);
  bool is_higher = later->high.amount.bytes > merged->high.amount.bytes || !windows->open_count;
  windows->pace.highs += is_higher;
  FOR_EACH_CHANGE(next, windows, index) {
    Change *change = windows_change(windows, next->group);
    Amount low = sum_of(change->net, next->dip);
    if (change_is_lasting(next) && (int64_t)low.bytes < (int64_t)change->dip.bytes)
      change->dip = low;
    change->rise = MAX(change->rise, (int64_t)(change->net.bytes + next->rise));
    if (is_higher) change->at_high = sum_of(change->net, next->at_high);
    amount_add(&change->net, next->net);
  }
  if (is_higher) merged->high = later->high;
  merged->end = later->end;
  merged->groups = MAX(merged->groups, later->groups);
  merged->allocations += later->allocations;
  merged->busy_time += later->busy_time;
}

/* Puts those from `first` to `end`, as one, in the place `to`. */
static void merge(Windows *windows, size_t first, size_t end, size_t to) {
  Window merged = *windows_at(windows, first);
  Changes changes = windows->changes[first];
  if (end - first == 1) {
    windows->changes[first] = (Changes){0};
  } else {
    merged.allocations = merged.busy_time = 0;
    for (size_t i = first; i < end; i++) {
      absorb(windows, &merged, i);
      changes_clear(&windows->changes[i]);
    }
    changes = take_changes(windows);
  }
  g_array_index(windows->ended, Window, to) = merged;
  windows->changes[to] = changes;
}

static uint64_t total_allocations(const Windows *windows) {
  uint64_t allocations = 0;
  for (size_t i = 0; i < windows_count(windows); i++)
    allocations += windows_at(windows, i)->allocations;
  return allocations;
}

void windows_progress(const Windows *windows, double progress[static MAX_WINDOWS + 1]) {
  uint64_t busy_time = windows->pace.busy_time;
  double weight = TIME_WEIGHT * busy_time / (busy_time + HALF_TRUSTED_NS);
  double per_nanosecond = weight / MAX(busy_time, 1);
  double per_allocation = (1 - weight) / MAX(total_allocations(windows), 1);
  progress[0] = 0;
  for (size_t i = 0; i < windows_count(windows); i++) {
    const Window *window = windows_at(windows, i);
    progress[i + 1] =
        progress[i] + window->busy_time * per_nanosecond + window->allocations * per_allocation;
  }
}

/* How much of a window lies between two times, from 0 to 1. */
static double share_between(const Windows *windows, size_t index, uint64_t from, uint64_t to) {
  uint64_t start = windows_at(windows, index)->start_time;
  uint64_t end = index + 1 < windows_count(windows) ? windows_at(windows, index + 1)->start_time
                                                    : windows->pace.time;
  end = MAX(end, start + 1);
  return fdim((double)MIN(end, to), (double)MAX(start, from)) / (double)(end - start);
}

void windows_share_pace(Windows *windows, const Windows *other, uint64_t end_time) {
  windows->pace.busy_time = 0;
  for (size_t i = 0; i < windows_count(windows); i++) {
    Window *window = &g_array_index(windows->ended, Window, i);
    uint64_t from = i ? window->start_time : 0;
    uint64_t to = i + 1 < windows_count(windows) ? window[1].start_time : end_time;
    double busy_time = 0, allocations = 0;
    for (size_t j = 0; j < windows_count(other); j++) {
      double share = share_between(other, j, from, to);
      busy_time += share * (double)windows_at(other, j)->busy_time;
      allocations += share * (double)windows_at(other, j)->allocations;
    }
    window->allocations += lround(allocations);
    window->busy_time = MAX(window->busy_time, (uint64_t)busy_time);
    windows->pace.busy_time += window->busy_time;
  }
}

static int part_of_run(double progress) { return (int)(MIN(progress, 1) * MERGED_WINDOWS); }

/* Merges the windows that begin in the same MERGED_WINDOWS'th of the run. */
static void coarsen(Windows *windows) {
  double progress[MAX_WINDOWS + 1] = {0};
  windows_progress(windows, progress);
  size_t kept = 0;
  for (size_t first = 0, end = 0; first < MAX_WINDOWS; first = end) {
    while (end < MAX_WINDOWS && part_of_run(progress[end]) == part_of_run(progress[first])) end++;
    merge(windows, first, end, kept++);
  }
  g_array_set_size(windows->ended, kept);
  windows->pace.allocations_per_window = total_allocations(windows) / MERGED_WINDOWS + 1;
  windows->pace.time_per_window = windows->pace.busy_time / MERGED_WINDOWS + 1;
}

/* ---- Going on -------------------------------------------------------------------------------- */

static void end_window(Windows *windows, Point end) {
  windows->pace.open.end = end;
  windows->changes[windows_count(windows)] = take_changes(windows);
  g_array_append_val(windows->ended, windows->pace.open);
}

void windows_finish(Windows *windows, Point end) {
  end_window(windows, end);
  for (size_t i = 0; i < windows_count(windows); i++) sum_changes(windows, i);
}

/* A window cannot end between the remainders of one record, since no Point lies there. */
void windows_note_point(Windows *windows, Point now, bool is_remainder) {
  if (windows->pace.level.bytes > windows->pace.open.high.amount.bytes) {
    windows->pace.open.high = (Peak){windows->pace.level, now};
    windows->pace.highs++;
  }
  if (is_remainder || !windows_open_is_full(windows)) return;
  end_window(windows, now);
  if (windows_count(windows) == MAX_WINDOWS) coarsen(windows);
  windows->pace.open =
      (Window){.high = {windows->pace.level, now}, .start_time = windows->pace.time};
}

/* A server may idle for hours, which says nothing about what a request leaves behind. Pauses that
 * keep coming are its normal pace, and soon count in full. */
void windows_advance_clock(Windows *windows, uint64_t time) {
  __auto_type pace = &windows->pace;
  if (time <= pace->time) return;
  if (!pace->open.start_time) pace->open.start_time = pace->time = time;
  uint64_t allowed = MAX(pace->pause_allowance, pace->busy_time / PAUSES_PER_RUN);
  uint64_t busy = MIN(time - pace->time, MAX(allowed, LONGEST_TICK_NS));
  pace->pause_allowance = MAX(pace->pause_allowance - pace->pause_allowance / 8, 2 * busy);
  pace->busy_time += busy;
  pace->open.busy_time += busy;
  pace->time = time;
}

static DEFINE_SHAPE(window_shape, Window, 144, SAVED_AS(end, point_shape),
                    SAVED_AS(high, peak_shape), SAVED_AS(net, amount_shape),
                    SAVED_AS(dip, amount_shape), SAVED(start_time), SAVED(allocations),
                    SAVED(groups), SAVED(busy_time));

static DEFINE_SHAPE(pace_shape, typeof((Windows){0}.pace), 208, SAVED_AS(open, window_shape),
                    SAVED_AS(level, amount_shape), SAVED(highs), SAVED(time), SAVED(busy_time),
                    SAVED(pause_allowance), SAVED(allocations_per_window), SAVED(time_per_window));

void windows_archive_totals(Windows *windows, Archive *archive) {
  archive_shaped(archive, &windows->pace, pace_shape());
  archive_shaped_array(archive, windows->ended, window_shape());
  archive_require(archive, windows_count(windows) <= MAX_WINDOWS);
}

void windows_archive(Windows *windows, BinId bin_limit, Archive *archive) {
  BinId groups = bin_limit - windows->first_group;
  windows_archive_totals(windows, archive);
  for (size_t i = 0; i < windows_count(windows) && !archive->failed; i++)
    changes_archive(&windows->changes[i], windows->first_group, groups, archive);
  windows->open_count =
      archive_shaped_vector(archive, &windows->open_changes, windows->open_count, change_shape());
  for (uint32_t i = 0; i < windows->open_count; i++) {
    BinId group = ((const Change *)windows->open_changes.items)[i].group;
    if (archive_require(archive, group - windows->first_group < groups))
      *place_of(windows, group) = i + 1;
  }
}
