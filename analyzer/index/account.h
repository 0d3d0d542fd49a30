/* The windows and the levels of some of a process's blocks, as they are being counted. */
#ifndef HEAPLEDGER_INDEX_ACCOUNT_H
#define HEAPLEDGER_INDEX_ACCOUNT_H

#include "index/levels.h"
#include "index/windows.h"
#include "replay/state.h"

typedef enum { POSTING_ALLOCATION, POSTING_REMAINDER, POSTING_RELEASE } PostingKind;

/* Events wait as these, and are counted many at a time. Among the replay's own misses in the cache,
 * each would cost three times as much. */
typedef struct {
  BinId bin;
  PostingKind kind;
  Amount amount;
  Point point; /* Not of a release. */
} Posting;

enum { MOST_POSTINGS = 512 };

typedef struct {
  Windows *windows;
  Levels *levels;

  /* Private. */
  const ProcessState *state;
  bool by_rules; /* Categories are those of this analysis, and not the default ones. */
  Vector routes; /* For each own bin, where its blocks are counted. */
  Posting *postings;
  size_t posting_count;
} Account;

/* At the process's start, or as a place to load into. It is of use for as long as `state` is. */
Account account_new(const ProcessState *state, bool by_rules);
void account_clear(Account *account);

void account_count_postings(Account *account);

static inline Posting *account_post(Account *account, const Block *block, PostingKind kind,
                                    Amount amount) {
  if (G_UNLIKELY(account->posting_count == MOST_POSTINGS)) account_count_postings(account);
  Posting *posting = &account->postings[account->posting_count++];
  posting->bin = block->bin;
  posting->kind = kind;
  posting->amount = amount;
  return posting;
}

static inline void account_allocate(Account *account, const Block *block, Amount amount) {
  const Point *now = &account->state->figures.now;
  PostingKind kind = block->flags & BLOCK_REMAINDER ? POSTING_REMAINDER : POSTING_ALLOCATION;
  /* Field by field, since a wide load of what was just stored in parts would stall. */
  account_post(account, block, kind, amount)->point =
      (Point){.step = now->step, .position = now->position, .time = now->time, .scans = now->scans};
}

static inline void account_release(Account *account, const Block *block, Amount amount) {
  account_post(account, block, POSTING_RELEASE, amount);
}

/* Call it before the process's clock moves on. */
void account_read_levels(Account *account);

/* Only then are the windows and the levels complete. */
void account_finish(Account *account);
/* Once it is finished. NULL if it never had any. The caller frees them. */
Windows *account_take_windows(Account *account);
void account_archive(Account *account, Archive *archive);

#endif
