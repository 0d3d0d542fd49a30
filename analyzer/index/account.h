/* The windows and the levels of some of a process's blocks, as they are being counted. */
#ifndef HEAPLEDGER_INDEX_ACCOUNT_H
#define HEAPLEDGER_INDEX_ACCOUNT_H

#include "base/chore.h"
#include "index/levels.h"
#include "index/windows.h"
#include "replay/state.h"

typedef enum {
  POSTING_ALLOCATION,
  POSTING_REMAINDER,
  POSTING_RELEASE,
  POSTING_READING
} PostingKind;

/* Events wait as these, and are counted many at a time, on another thread while the replay goes on.
 */
typedef struct {
  BinId bin;
  PostingKind kind;
  Amount amount;
  Point point; /* Not of a release. Of a reading, only the time. */
} Posting;

enum { MOST_POSTINGS = 8192, POSTING_PREFETCH_BYTES = 1024 };

/* Where the blocks of one bin are counted. */
typedef struct {
  BinId group; /* 0 until the bin's first block. */
  uint32_t category_level, heap_level;
} Route;

typedef struct {
  Windows *windows;
  Levels *levels;

  /* Private. */
  const ProcessState *state;
  bool by_rules; /* Categories are those of this analysis, and not the default ones. */
  Vector routes; /* Route, for each own bin. */

  Vector waiting, counting; /* Posting */
  size_t waiting_count, counting_count;
  Chore *chore; /* While it is under way, it alone may touch the windows, the levels and the
                     routes. */
} Account;

/* At the process's start, or as a place to load into. It is of use for as long as `state` is, and
 * must not move once it has been used. */
Account account_new(const ProcessState *state, bool by_rules);
void account_clear(Account *account);

void account_hand_over(Account *account);

static inline Posting *account_post(Account *account, BinId bin, PostingKind kind, Amount amount) {
  if (G_UNLIKELY(account->waiting_count == MOST_POSTINGS)) account_hand_over(account);
  Posting *posting = VECTOR_AT(&account->waiting, Posting, account->waiting_count++);
  __builtin_prefetch((char *)posting + POSTING_PREFETCH_BYTES,
                     1); /* The other thread had it last. */
  posting->bin = bin;
  posting->kind = kind;
  posting->amount = amount;
  return posting;
}

static inline void account_allocate(Account *account, const Block *block, Amount amount) {
  const Point *now = &account->state->figures.now;
  PostingKind kind = block->flags & BLOCK_REMAINDER ? POSTING_REMAINDER : POSTING_ALLOCATION;
  /* Field by field, since a wide load of what was just stored in parts would stall. */
  account_post(account, block->bin, kind, amount)->point =
      (Point){.step = now->step, .position = now->position, .time = now->time, .scans = now->scans};
}

static inline void account_release(Account *account, const Block *block, Amount amount) {
  account_post(account, block->bin, POSTING_RELEASE, amount);
}

/* Call it before the process's clock moves on. */
void account_read_levels(Account *account);

/* Only then are the windows and the levels complete. */
void account_finish(Account *account);
/* Once it is finished. NULL if it never had any. The caller frees them. */
Windows *account_take_windows(Account *account);
void account_archive(Account *account, Archive *archive);

#endif
