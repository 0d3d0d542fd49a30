/* How the live bytes of each stack moved over the life of one process, in bounded memory.
 *
 * The life is cut into at most MAX_WINDOWS windows, which are merged as the run goes on. A window
 * keeps only the stacks that it left changed, so one whose blocks come and go costs nothing.
 *
 * A window ends only just after an allocation, and lows are taken only then. So a realloc is no
 * dip, and a final run of frees moves nothing but the last level. */
#ifndef HEAPLEDGER_INDEX_LEVEL_HISTORY_H
#define HEAPLEDGER_INDEX_LEVEL_HISTORY_H

#include "analysis/process.h"
#include "replay/stack_rows.h"

enum { MAX_WINDOWS = 128 };

/* Against the stack's level when the window began. Both amounts wrap around when negative. */
typedef struct {
  Amount net; /* At the window's end. */
  Amount dip; /* At its lowest. Never above zero. */
} LevelShift;

typedef struct LevelChange LevelChange;
struct LevelChange {
  LevelShift shift;
  StackId stack;
  uint32_t window;         /* These two are set by level_history_finish(). */
  const LevelChange *next; /* Another change of the same stack, or NULL. */
};

typedef struct {
  uint64_t start_time;
  uint64_t allocations;
  uint64_t busy_time; /* Its duration, with isolated pauses cut short. */
  GArray *changes;    /* LevelChange */
} LevelWindow;

typedef struct {
  LevelWindow windows[MAX_WINDOWS];
  size_t count;  /* Of those that have ended. The next is open. */
  uint64_t time; /* Of the latest allocation. */

  /* Private. */
  StackRows *shifts;
  uint64_t busy_time, pause_allowance;
  uint64_t allocations_per_window, time_per_window;
} LevelHistory;

/* `shifts` has rows of LevelShift. The history is its current process until it is finished. */
void level_history_begin(LevelHistory *history, StackRows *shifts);
void level_history_allocate(LevelHistory *history, StackId stack, Amount amount, uint64_t time);

static inline void level_history_release(LevelHistory *history, StackId stack, Amount amount) {
  LevelShift *shift = stack_rows_get(history->shifts, stack);
  amount_subtract(&shift->net, amount);
}

/* Ends the last window. Returns the head (const LevelChange *) of each stack's list of changes,
 * which lives until the history is cleared. The caller frees the array. */
GPtrArray *level_history_finish(LevelHistory *history);
void level_history_clear(LevelHistory *history);

/* How far the run had come, from 0 to 1, when each window began and when the last one ended.
 * Progress is mostly busy time, so that a start-up with most of the allocations stays short. It is
 * mostly allocations in a short run, whose clock says more about the scheduler. */
void level_history_progress(const LevelHistory *history, double progress[static MAX_WINDOWS + 1]);

#endif
