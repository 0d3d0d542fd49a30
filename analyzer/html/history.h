/* Follows one process through a replay. It samples the timeline, and notes what each stack holds
 * at evenly spread moments and at the peak, the marks, the snapshots and the end. */
#ifndef HEAPLEDGER_HTML_HISTORY_H
#define HEAPLEDGER_HTML_HISTORY_H

#include "html/profile.h"
#include "html/timeline.h"
#include "replay/replay.h"
#include "replay/stack_rows.h"

/* What an earlier replay found out about the process. */
typedef struct {
  uint64_t end_time, peak_position;
} Foresight;

/* Lets the first moments of one kind through, and thins the rest. */
typedef struct {
  uint64_t seen, next_time;
} Quota;

typedef struct {
  Profile *profile;
  Timeline timeline;
  uint64_t omitted_moments; /* Marks and snapshots that came too thick and fast. */

  /* Private. */
  Analysis *analysis;
  const Process *process;
  uint64_t peak_position;
  StackRows *rows;
  Vector pending;          /* int64_t by stack index: the change since the last moment. */
  GHashTable *mark_counts; /* By name. */
  uint64_t sample_interval, moment_interval, next_sample, next_moment;
  Quota new_marks, repeated_marks, snapshots; /* Apart, so that none crowds out another. */
} History;

/* All histories of a replay share one StackRows, made by this. */
void history_rows_init(StackRows *rows);

/* Call these two from an observer's `begin` and `end`. */
History *history_new(Analysis *analysis, const Process *process, Foresight foresight,
                     StackRows *rows);
void history_free(History *history);

/* Its callbacks take a History as their state, so the caller gives it a `begin`. */
Observer history_observer(void);

/* `measure` is a Measure or PROFILE_LOST. */
void history_add_measure(History *history, int measure, StackId stack, uint64_t value);

#endif
