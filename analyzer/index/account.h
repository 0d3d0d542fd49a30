/* The windows and the levels of some of a process's blocks, as they are being counted. */
#ifndef HEAPLEDGER_INDEX_ACCOUNT_H
#define HEAPLEDGER_INDEX_ACCOUNT_H

#include "arch.h"
#include "base/chore.h"
#include "common/os/compiler.h"
#include "index/levels.h"
#include "index/windows.h"
#include "replay/state.h"

typedef enum {
  POSTING_ALLOCATION,
  POSTING_REMAINDER,
  POSTING_RELEASE,
  POSTING_CLOCK,   /* The time or the number of scans is new. */
  POSTING_READING, /* The clock is about to move on. */
} PostingKind;

/* Events wait as these, and are counted many at a time, on another thread while the replay goes on.
 * Each passes between the two threads' caches, so it is kept small. */
typedef struct {
  PostingKind kind;
  union {
    BinId bin;
    uint32_t scans;
  };
  union {
    struct {
      Amount amount;
      uint32_t low_step, low_position; /* Not of a release. The last clock has the high bits. */
    };
    struct {
      uint64_t time, step, position; /* Of a reading, only the time. */
    };
  };
} Posting;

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

  Vector counting; /* Posting */
  size_t counting_count;
  Point clock; /* The last that was counted. */
  /* While it is under way, it alone may touch the windows, the levels and the four above. */
  Chore *chore;

  char apart[CACHE_LINE_BYTES]; /* The replay writes the rest with every event. */
  Vector waiting;               /* Posting */
  Posting *next, *end;          /* The room that is left in that. */
  size_t most_waiting;
  uint64_t stamp; /* Of the last clock that was posted. */
} Account;

/* At the process's start, or as a place to load into. It is of use for as long as `state` is, and
 * must not move once it has been used. */
Account account_new(const ProcessState *state, bool by_rules);
void account_clear(Account *account);

void account_make_room(Account *account);
void account_post_clock(Account *account);

ALWAYS_INLINE Posting *account_post(Account *account, PostingKind kind, BinId bin) {
  enum { PREFETCH_BYTES = 1024 };
  if (G_UNLIKELY(account->next == account->end)) account_make_room(account);
  Posting *posting = account->next++;
  __builtin_prefetch((char *)posting + PREFETCH_BYTES, 1); /* The other thread had it last. */
  posting->kind = kind;
  posting->bin = bin;
  return posting;
}

/* It changes whenever either does, since neither falls. */
static inline uint64_t account_stamp_of(const Point *now) { return now->time + now->scans + 1; }

ALWAYS_INLINE void account_allocate(Account *account, const ProcessState *state, const Block *block,
                                    Amount amount) {
  const Point *now = &state->figures.now;
  if (G_UNLIKELY(account_stamp_of(now) != account->stamp)) account_post_clock(account);
  PostingKind kind = block->flags & BLOCK_REMAINDER ? POSTING_REMAINDER : POSTING_ALLOCATION;
  Posting *posting = account_post(account, kind, block->bin);
  posting->amount = amount;
  posting->low_step = now->step;
  posting->low_position = now->position;
}

ALWAYS_INLINE void account_release(Account *account, const Block *block, Amount amount) {
  account_post(account, POSTING_RELEASE, block->bin)->amount = amount;
}

/* Call it before the process's clock moves on. */
void account_read_levels(Account *account);

/* Only then are the windows and the levels complete. */
void account_finish(Account *account);
/* Once it is finished. NULL if it never had any. The caller frees them. */
Windows *account_take_windows(Account *account);
void account_archive(Account *account, Archive *archive);

#endif
