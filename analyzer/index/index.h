/* The index: what one replay of a recording found, saved beside its traces. Reports are queries on
 * it. Start here, then see index/selection.h and index/seek.h.
 *
 *   g_autoptr(Analysis) analysis = index_open(paths, options, error);
 *   index_update(analysis, NULL);
 *   g_autoptr(GArray) rows = index_tally(analysis, process, process->figures.now);
 *
 * It is only a cache, keyed by what was recorded: no answer depends on whether it was there, nor on
 * the steps in which it was made. Whatever is absent, damaged or out of date is made again, so no
 * query fails. Ask about processes in the order of their start, as a forked one needs its parent.
 */
#ifndef HEAPLEDGER_INDEX_INDEX_H
#define HEAPLEDGER_INDEX_INDEX_H

#include "index/levels.h"
#include "index/marks.h"
#include "index/store.h"
#include "index/tally.h"
#include "index/windows.h"
#include "pages/gaps.h"

/* `paths` is as for recording_open(), and `options` may be NULL. It reads no events yet. */
Analysis *index_open(const char *const *paths, const AnalysisOptions *options, GError **error);
/* Saves what has been remembered, and frees the analysis. */
void index_close(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, index_close)

/* Lets a question use a scan while the replay is there anyway, and remember what it finds. */
typedef struct {
  void *self;
  void (*visit)(void *self, const ProcessState *state, const Scan *scan);
} ScanVisitor;

/* Replays what the index lacks of the selected processes, and makes their figures final. Call it
 * before any query. Later calls do nothing. `visitor` may be NULL. */
void index_update(Analysis *analysis, const ScanVisitor *visitor);

/* The same only for the sake of the saved index, which has no results of a running process. No
 * query may follow. */
void index_advance(Analysis *analysis);

typedef struct {
  uint64_t replayed_steps; /* By this analysis so far, for whatever reason. */
  uint64_t file_bytes;
  const char *obstacle; /* Why it cannot be saved, as a clause; or NULL. */
} IndexStatus;

/* Saves what has been remembered so far. */
IndexStatus index_save(Analysis *analysis);

/* ---- What does not depend on the filter. The caller frees each result. ------------------------
 */

/* TallyRow for every own bin in turn, at the end. */
GArray *index_bins(Analysis *analysis, const Process *process);
/* These two are much quicker: Bin, with no counts; and windows with no changes. */
GArray *index_bare_bins(Analysis *analysis, const Process *process);
Windows *index_bare_windows(Analysis *analysis, const Process *process, HeapKind kind);
Marks *index_marks(Analysis *analysis, const Process *process);
Gaps *index_gaps(Analysis *analysis, const Process *process);
Series index_resident(Analysis *analysis, const Process *process); /* Span */
/* TallyRow, with only `live` set and threads folded: what that kind of heap held at its peak. */
GArray *index_heap_peak(Analysis *analysis, const Process *process, HeapKind kind);
/* By the default categories. */
Levels *index_heap_levels(Analysis *analysis, const Process *process, HeapKind kind);

/* Where the process's scan of that number lies. False if it has none such that can be used. */
bool index_scan_point(const Analysis *analysis, const Process *process, unsigned number,
                      Point *point);

/* ---- Answers that cost a replay or a scan's graph -------------------------------------------- */

/* `detail` is a hash of all else that the answer depends on. Only the latest few are kept. */
typedef struct {
  const char *topic;
  uint64_t detail;
  Point about; /* It depends on no later event. */
} Memo;

/* False if it is not known. `subject` may then be half loaded. */
bool index_recall(Analysis *analysis, const Process *process, Memo memo, Archiver load,
                  void *subject);
void index_remember(Analysis *analysis, const Process *process, Memo memo, Archiver save,
                    void *subject);

#endif
