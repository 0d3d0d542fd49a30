/* Finds the bin of each new block. A forked child's bins go above its ancestors', as its blocks do
 * in replay/live_table.h. */
#ifndef HEAPLEDGER_REPLAY_BINS_H
#define HEAPLEDGER_REPLAY_BINS_H

#include "analysis/analysis.h"
#include "base/archive.h"
#include "common/format/packed.h"
#include "common/os/compiler.h"

/* What a fork sets aside. */
typedef struct {
  BinId first_own;
  BinId skipped; /* Unused ones just below that. */
  guint first_hidden;
  /* The bins that are not the first of their stack, and groups of those, in open addressing. */
  Vector others;
  uint32_t other_count;
} BinLevel;

enum { RECENT_BINS = 1 << 12 };

/* Bin 0 is never used. */
typedef struct {
  Vector all; /* Bin */
  BinId count;
  BinLevel level;
  /* BinId by StackId. It may be left from another process, so the bin itself has the last word. */
  Vector first_of_stack;
  GArray *hidden;            /* BinId: ancestors' bins whose place in that has been taken. */
  BinId recent[RECENT_BINS]; /* Likewise, for the other threads that share a stack. */
} Bins;

void bins_init(Bins *bins);
void bins_clear(Bins *bins);
BinLevel bins_enter_child(Bins *bins);
void bins_leave_child(Bins *bins, BinLevel parents);

static inline const Bin *bins_at(const Bins *bins, BinId id) {
  return (const Bin *)bins->all.items + id;
}

static inline bool bins_are_alike(const Bin *a, const Bin *b) {
  return a->stack == b->stack && a->thread == b->thread && a->heap == b->heap &&
         a->declared_category == b->declared_category;
}

ALWAYS_INLINE BinId *bins_recent(Bins *bins, StackId stack, Utid thread) {
  enum { SPREAD = 1237 };
  return &bins->recent[(stack + thread * SPREAD) % RECENT_BINS];
}

BinId bins_find_other(Bins *bins, const Bin *wanted);

/* Adds it if it is new. The group of `wanted` is ignored. No two processes share a thread, so no
 * ancestor's bin can match. */
ALWAYS_INLINE BinId bins_find(Bins *bins, Bin wanted) {
  BinId first = *VECTOR_AT(&bins->first_of_stack, BinId, wanted.stack);
  BinId recent = *bins_recent(bins, wanted.stack, wanted.thread);
  /* Threads take turns at random, so a branch on this would be mispredicted. */
  BinId id = choose(bins_at(bins, first)->thread == wanted.thread, first, recent);
  if (G_LIKELY(id < bins->count && bins_are_alike(bins_at(bins, id), &wanted))) return id;
  return bins_find_other(
      bins, &(Bin){wanted.stack, wanted.thread, wanted.heap, wanted.declared_category, 0});
}

/* The process's own. Loads only where it has none yet. One that `is_alone` keeps the
 * numbers that it had above its ancestors'. */
void bins_archive(Bins *bins, const Analysis *analysis, bool is_alone, Archive *archive);

/* Whether bin number `id` of a process whose first is `first_own` refers only to what exists. */
bool bin_is_sound(const Bin *bin, BinId id, BinId first_own, const Analysis *analysis);

#endif
