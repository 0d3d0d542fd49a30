/* Accounting graphs at chosen moments of each process, from one replay.
 *
 *   g_autoptr(MemorySnapshots) snapshots = memory_snapshots_new(analysis, &at, site_limit);
 *   Observer observer = memory_snapshots_observer(snapshots);     // beside any others
 *   replay(analysis, &observer, 1, error);                        // then read snapshots->all */
#ifndef HEAPLEDGER_ACCOUNTING_SNAPSHOTS_H
#define HEAPLEDGER_ACCOUNTING_SNAPSHOTS_H

#include "accounting/backings.h"
#include "accounting/ownership.h"
#include "replay/replay.h"

enum { SNAPSHOT_USUAL_SITES = 200 };

typedef struct {
  const Process *process;
  char *moment;  /* "the peak", "snapshot 2". Safe for a terminal. */
  uint64_t time; /* On CLOCK_BOOTTIME. Those of one process all differ, by 1 ns if need be. */
  bool scanned;  /* The graph has the rows of the RSS ledger. */
  MemoryGraph *graph;
} MemorySnapshot;

typedef struct {
  GPtrArray *all; /* MemorySnapshot *. Those of a process are in order. */

  /* If set, it gets each snapshot at its moment, and none is kept. */
  void (*visit)(void *self, const MemorySnapshot *snapshot);
  void *self;

  /* Private. */
  Analysis *analysis;
  Moment at;
  bool usual_moments;
  size_t site_limit;
  Backings *backings;
} MemorySnapshots;

/* With `at` NULL: the peak, the end, each scan, and the first few marks. Each graph names
 * `site_limit` sites, or all for 0. */
MemorySnapshots *memory_snapshots_new(Analysis *analysis, const Moment *at, size_t site_limit);
void memory_snapshots_free(MemorySnapshots *snapshots);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemorySnapshots, memory_snapshots_free)

Observer memory_snapshots_observer(MemorySnapshots *snapshots);

/* The first snapshot of a process, or NULL. */
const MemorySnapshot *memory_snapshots_find(const MemorySnapshots *snapshots,
                                            const Process *process);

#endif
