/* Replays processes from start to end. It is for what has a row for each event, such as SQL's
 * `allocation` table; everything else asks the index. */
#ifndef HEAPLEDGER_REPLAY_WALK_H
#define HEAPLEDGER_REPLAY_WALK_H

#include "replay/replay.h"

/* Processes come in order of their start, except that a forked child is replayed whole at the
 * point where its parent forked: its `begin` and `end` lie between its parent's. */
typedef struct {
  void *self;
  /* Returns the observer of this process, whose `self` is also given to `end`. */
  Observer (*begin)(void *self, const ProcessState *state);
  void (*end)(void *observer_self, const ProcessState *state); /* May be NULL. */
  bool (*wants)(Analysis *analysis, const Process *process);   /* NULL wants every one. */
} Walker;

enum { MAX_WALKERS = 4 };

/* Takes each walker through the selected processes that it wants, all in one pass. Other processes
 * are read only up to the forks that lead to those. The index must be up to date. */
void walk_recording(Analysis *analysis, const Walker *walkers, size_t count);

/* ---- For the index, which walks families in its own way -------------------------------------- */

typedef struct {
  void *self;
  /* Whether to enter this child of the present process. */
  bool (*wants)(void *self, const Process *child);
  void (*enter)(void *self, Process *process);
  void (*advance)(void *self, Cut cut); /* To a fork. */
  void (*leave)(void *self);            /* After taking the process to its end. */
} FamilyWalker;

/* Walks `first`, and the children that it and they fork. */
void walk_family(Process *first, const FamilyWalker *walker);

#endif
