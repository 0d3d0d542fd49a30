/* The tally over time: how each group of bins moved over the life of one process, in bounded room.
 *
 * The life is cut into at most MAX_WINDOWS windows, which are merged as the run goes on. Each has
 * its own high point, with what every group held then, so no spike falls between two of them.
 *
 * A window ends only just after an allocation, and lows are taken only then. So a realloc is no
 * dip, and a final run of frees moves nothing but the last level. */
#ifndef HEAPLEDGER_INDEX_WINDOWS_H
#define HEAPLEDGER_INDEX_WINDOWS_H

#include "common/os/compiler.h"
#include "index/changes.h"

enum { MAX_WINDOWS = 128 };

typedef struct {
  Point end;           /* It began at the end of the one before, or at the process's start. */
  Peak high;           /* Of all its groups together. */
  Amount net, dip;     /* The sums of its changes, once all are finished. */
  uint64_t start_time; /* Of the last allocation before it, or of its own first. */
  uint64_t allocations;
  uint64_t groups;    /* None that it changed is further than this from the first. */
  uint64_t busy_time; /* Its duration, with isolated pauses cut short. */
} Window;

typedef struct {
  GArray *ended;                /* Window */
  Changes changes[MAX_WINDOWS]; /* For each of those. */

  /* Private. */
  Vector open_changes;  /* Change */
  Vector open_of_group; /* uint32_t: one more than the place in that, or 0. */
  BinId first_group;
  uint32_t open_count;
  struct {
    Window open;
    Amount level;
    uint64_t highs; /* How often the open window's has risen. */
    uint64_t time;  /* Of the latest allocation. */
    uint64_t busy_time, pause_allowance;
    uint64_t allocations_per_window, time_per_window;
  } pace;
} Windows;

Windows *windows_new(BinId first_group, Point start);
void windows_free(Windows *windows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Windows, windows_free)

static inline size_t windows_count(const Windows *windows) { return windows->ended->len; }

static inline const Window *windows_at(const Windows *windows, size_t index) {
  return &g_array_index(windows->ended, Window, index);
}

#define FOR_EACH_CHANGE(change, windows, index)                                                    \
  for (ChangeWalk change##_walk = {.changes = &(windows)->changes[index]}; change##_walk.changes;  \
       change##_walk.changes = NULL)                                                               \
    for (Change change[1]; change_next(&change##_walk, change);)

/* The first whose high point is the highest. There must be one. */
size_t windows_highest(const Windows *windows);

/* How far the run had come, from 0 to 1, when each window began and when the last one ended.
 * Progress is mostly busy time, so that a start-up with most of the allocations stays short. It is
 * mostly allocations in a short run, whose clock says more about the scheduler. */
void windows_progress(const Windows *windows, double progress[static MAX_WINDOWS + 1]);

/* A heap's own clock stands still between its allocations, and stops at its last. This makes each
 * window count what another heap of the process did meanwhile, up to `end_time`. */
void windows_share_pace(Windows *windows, const Windows *other, uint64_t end_time);

/* ---- For the index --------------------------------------------------------------------------- */

uint32_t windows_open_change(Windows *windows, BinId group);
/* Call it before an allocation whose time is new. */
void windows_advance_clock(Windows *windows, uint64_t time);

/* A group's share of the high point is noted only when it next changes, so a new high is cheap. */
ALWAYS_INLINE Change *windows_change(Windows *windows, BinId group) {
  uint32_t place = *VECTOR_AT(&windows->open_of_group, uint32_t, group - windows->first_group);
  if (G_UNLIKELY(!place)) place = windows_open_change(windows, group);
  Change *change = (Change *)windows->open_changes.items + place - 1;
  if (change->highs != (uint32_t)windows->pace.highs) {
    change->highs = windows->pace.highs;
    change->at_high = change->net;
  }
  return change;
}

ALWAYS_INLINE void windows_prefetch(Windows *windows, BinId group) {
  uint32_t place = *VECTOR_AT(&windows->open_of_group, uint32_t, group - windows->first_group);
  if (place) __builtin_prefetch((Change *)windows->open_changes.items + place - 1);
}

static inline bool windows_open_is_full(const Windows *windows) {
  return windows->pace.open.allocations >= windows->pace.allocations_per_window ||
         windows->pace.open.busy_time >= windows->pace.time_per_window;
}

/* If it returns true, call windows_note_point() next. */
ALWAYS_INLINE bool windows_allocate(Windows *windows, BinId group, Amount amount,
                                    bool is_remainder) {
  Change *change = windows_change(windows, group);
  Amount net = {change->net.bytes + amount.bytes, change->net.blocks + amount.blocks};
  change->net = net;
  change->rise = MAX(change->rise, (int64_t)net.bytes);
  if ((int64_t)net.bytes < (int64_t)change->dip.bytes) change->dip = net;

  Window *open = &windows->pace.open;
  open->allocations += !is_remainder || !open->allocations; /* An old heap comes all at once. */
  amount_add(&windows->pace.level, amount);
  return windows->pace.level.bytes > open->high.amount.bytes || windows_open_is_full(windows);
}

/* The allocation at `now` has made a new high or filled the window. */
void windows_note_point(Windows *windows, Point now, bool is_remainder);

ALWAYS_INLINE void windows_release(Windows *windows, BinId group, Amount amount) {
  amount_subtract(&windows_change(windows, group)->net, amount);
  amount_subtract(&windows->pace.level, amount);
}

/* Ends the last window. */
void windows_finish(Windows *windows, Point end);

/* Drops the other groups' changes. */
void windows_keep_groups(Windows *windows, bool (*is_kept)(const void *self, BinId group),
                         const void *self);

/* Loads the start of what the next one saves: all but the changes. */
void windows_archive_totals(Windows *windows, Archive *archive);
/* Finished or not. Its groups must be below `bin_limit`. */
void windows_archive(Windows *windows, BinId bin_limit, Archive *archive);

#endif
