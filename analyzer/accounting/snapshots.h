/* Accounting graphs at chosen moments of a process, which Perfetto calls memory snapshots.
 *
 *   g_autoptr(GArray) moments = memory_moments(analysis, process, at);
 *   FOR_EACH_MEMORY_MOMENT(moment, moments) {
 *     g_autoptr(MemorySnapshot) snapshot = memory_snapshot_take(analysis, moment, site_limit);
 */
#ifndef HEAPLEDGER_ACCOUNTING_SNAPSHOTS_H
#define HEAPLEDGER_ACCOUNTING_SNAPSHOTS_H

#include "accounting/ownership.h"
#include "analysis/analysis.h"
#include "analysis/moment.h"
#include "base/each.h"

enum { SNAPSHOT_USUAL_SITES = 200 };

typedef struct {
  const Process *process;
  Moment moment;
  const char *name; /* "the peak", "mark 'x'" for each of that name. Safe for a terminal. Interned
                       by the analysis. */
  Point point;
  uint64_t time; /* On CLOCK_BOOTTIME. Those of one list all differ, by 1 ns if need be. */
  unsigned scan; /* The number of the scan that was made then, or 0. */
} MemoryMoment;

/* MemoryMoment, in order: `at`, if the process reaches it. With `at` NULL, the usual ones: the
 * peak, the end, each scan, and the first few marks. The index must be up to date. */
GArray *memory_moments(Analysis *analysis, const Process *process, const Moment *at);

#define FOR_EACH_MEMORY_MOMENT(moment, moments) FOR_EACH_IN(const MemoryMoment, moment, moments)

typedef struct {
  MemoryMoment at;
  bool scanned; /* The graph has the rows of the RSS ledger. */
  MemoryGraph *graph;
} MemorySnapshot;

/* The graph names `site_limit` sites, or all for 0. It seeks: see index_seek(). */
MemorySnapshot *memory_snapshot_take(Analysis *analysis, const MemoryMoment *at, size_t site_limit);
void memory_snapshot_free(MemorySnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemorySnapshot, memory_snapshot_free)

#endif
