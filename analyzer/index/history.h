/* What the index keeps of a process's past. It is only ever added to, while the index is made, so
 * checkpoints do without it. */
#ifndef HEAPLEDGER_INDEX_HISTORY_H
#define HEAPLEDGER_INDEX_HISTORY_H

#include "common/os/compiler.h"
#include "index/account.h"
#include "index/marks.h"
#include "pages/gaps.h"

typedef struct {
  Account accounts[HEAP_KINDS]; /* Zeros until that kind of heap is used. */
  Gaps *gaps;
  Series resident; /* Span */
  Marks *marks;
  GArray *scans;  /* As in Entry. */
  GArray *spawns; /* Notice */
} History;

History *history_new(const Process *process);
void history_free(History *history);

ALWAYS_INLINE Account *history_account(History *history, const ProcessState *state, HeapKind kind) {
  Account *account = &history->accounts[kind];
  if (G_UNLIKELY(!account->windows)) *account = account_new(state, false);
  return account;
}

/* Call it before pages_note(). */
void history_note(History *history, const Pages *pages, const ProcessState *state,
                  const Note *note);
void history_scan(History *history, const Pages *pages, const ProcessState *state,
                  const Scan *scan);
void history_finish(History *history, const Pages *pages, const ProcessState *state);

/* One that is not finished. */
void history_archive(History *history, const ProcessState *state, Archive *archive);

void notices_archive(GArray *notices, Analysis *analysis, Archive *archive);

#endif
