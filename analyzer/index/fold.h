/* Folds the oldest events of some processes into the state that they lead to: see read/folded.h.
 * It is the same state that the index saves, so whatever survives a checkpoint survives a fold. */
#ifndef HEAPLEDGER_INDEX_FOLD_H
#define HEAPLEDGER_INDEX_FOLD_H

#include "index/index.h"

/* Positions in one process's trace. With zeros, it stays as it is. */
typedef struct {
  uint64_t events_end; /* The events before it are folded, and perhaps a few more. */
  uint64_t files_end;  /* What is still needed from before it moves into the fold. */
  bool is_over;        /* Nothing can be added to its trace any more. */
} FoldTarget;

/* Whether a process that has ended can do without the scan at which it stands. */
typedef bool (*ScanTest)(const ProcessState *state);

typedef struct {
  const FoldTarget *targets; /* By Upid. NULL for none: it then fails unless it retires some. */
  ScanTest may_forget_scan;  /* May be NULL. */
  bool retires;              /* See index/retire.h. It takes the test. */
} FoldOrder;

/* Takes the index's lock, so that no report can save it meanwhile. False if one is saving it. */
bool index_reserve(Analysis *analysis);

/* For the directory's keeper, on an analysis of all its processes that has just been opened, and
 * that can then only be closed. No trace is changed: see keeper/release.h. It fails with no error
 * if it should be tried again later. */
bool index_fold(Analysis *analysis, const FoldOrder *order, GError **error);

#endif
