/* What the blocks of each of a process's own bins have added up to. Every figure by stack, thread,
 * heap or category is a sum over its rows. */
#ifndef HEAPLEDGER_INDEX_TALLY_H
#define HEAPLEDGER_INDEX_TALLY_H

#include "base/archive.h"
#include "base/each.h"
#include "common/os/compiler.h"
#include "replay/state.h"

typedef struct {
  Amount allocated, temporary, live;
  uint64_t unfreed; /* Blocks that ended with no free, less the remainders that began with none. */
} Counts;

static inline uint64_t counts_frees(const Counts *counts) {
  return counts->allocated.blocks - counts->live.blocks - counts->unfreed;
}

static inline void counts_add(Counts *sum, const Counts *counts) {
  amount_add(&sum->allocated, counts->allocated);
  amount_add(&sum->temporary, counts->temporary);
  amount_add(&sum->live, counts->live);
  sum->unfreed += counts->unfreed;
}

typedef struct {
  BinId id;
  Bin bin;
  Counts counts;
} TallyRow;

static inline TallyRow *tally_row(const GArray *rows, guint index) {
  return &g_array_index(rows, TallyRow, index);
}

#define FOR_EACH_ROW(row, rows) FOR_EACH_IN(TallyRow, row, rows)

const SavedShape *counts_shape(void);

GArray *tally_rows_new(void);
Counts tally_rows_sum(const GArray *rows);

/* Makes one row of each group's, for whoever ignores threads. Categories may depend on threads, so
 * it is not for those. */
void tally_rows_fold_threads(GArray *rows);
/* The same for each stack. A row keeps the place and the bin of the first that went into it. */
void tally_rows_fold_stacks(GArray *rows);

void tally_rows_archive(GArray *rows, const Analysis *analysis, Archive *archive);

/* ---- While it is being counted ----------------------------------------------------------------
 */

typedef struct {
  BinId first;
  Vector counts; /* Counts, for each own bin. */
} Tally;

static inline Tally tally_new(const Live *live) {
  return (Tally){.first = live_first_own_bin(live)};
}
static inline void tally_clear(Tally *tally) { vector_clear(&tally->counts); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tally, tally_clear)

ALWAYS_INLINE void tally_allocate(Tally *tally, const Block *block, Amount amount) {
  Counts *counts = VECTOR_AT(&tally->counts, Counts, block->bin - tally->first);
  amount_add(&counts->live, amount);
  if (G_UNLIKELY(block->flags & BLOCK_REMAINDER))
    counts->unfreed--;
  else
    amount_add(&counts->allocated, amount);
}

ALWAYS_INLINE void tally_release(Tally *tally, const Block *block, const Release *release,
                                 Amount amount) {
  Counts *counts = (Counts *)tally->counts.items + (block->bin - tally->first);
  amount_subtract(&counts->live, amount);
  amount_add(&counts->temporary,
             (Amount){release->temporary * amount.bytes, release->temporary * amount.blocks});
  if (G_UNLIKELY(release->kind != RELEASE_FREE)) counts->unfreed += amount.blocks;
}

/* A row for every own bin of `live`. */
GArray *tally_rows(Tally *tally, const Live *live);

void tally_archive(Tally *tally, const Live *live, Archive *archive);

#endif
