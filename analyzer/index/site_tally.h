/* What each stack of each process allocated, held at the peak and left live, in one pass. */
#ifndef HEAPLEDGER_INDEX_SITE_TALLY_H
#define HEAPLEDGER_INDEX_SITE_TALLY_H

#include "replay/replay.h"

typedef struct {
  Amount allocated, temporary;
  Amount live;         /* At the end. */
  Amount peak;         /* At the process's peak, not the site's own. */
  uint64_t changed_at; /* Private. */
} SiteTotals;

/* A site's share of the peak is noted only when the site next changes, so a new peak costs nothing.
 * `whole` holds the totals of the blocks that are being tallied. */
static inline void site_totals_note_peak(SiteTotals *totals, const Totals *whole) {
  if (totals->changed_at <= whole->peak_position) totals->peak = totals->live;
}

static inline void site_totals_add(SiteTotals *totals, const Totals *whole, const Process *process,
                                   const Block *block) {
  Amount amount = block_amount(process, block);
  site_totals_note_peak(totals, whole);
  totals->changed_at = process->position;
  amount_add(&totals->live, amount);
  if (!(block->flags & BLOCK_REMAINDER)) amount_add(&totals->allocated, amount);
}

static inline void site_totals_remove(SiteTotals *totals, const Totals *whole,
                                      const Process *process, const Block *block,
                                      const Release *release) {
  Amount amount = block_amount(process, block);
  site_totals_note_peak(totals, whole);
  totals->changed_at = process->position;
  amount_subtract(&totals->live, amount);
  if (release->temporary) amount_add(&totals->temporary, amount);
}

/* The same three steps for the blocks that pass the filter. Settling makes `peak` final. */

static inline void site_totals_allocate(SiteTotals *totals, const Process *process,
                                        const Block *block) {
  site_totals_add(totals, &process->totals, process, block);
}

static inline void site_totals_release(SiteTotals *totals, const Process *process,
                                       const Block *block, const Release *release) {
  site_totals_remove(totals, &process->totals, process, block, release);
}

static inline void site_totals_settle(SiteTotals *totals, const Process *process) {
  site_totals_note_peak(totals, &process->totals);
}

/* Called for each stack when its process ends. */
typedef void (*SiteVisitor)(void *self, const Process *process, StackId stack,
                            const SiteTotals *totals);

typedef struct SiteTally SiteTally;

/* It tallies the blocks that pass the filter. */
SiteTally *site_tally_new(SiteVisitor visit, void *self);

/* It tallies the whole mmap heap, whatever the filter. */
SiteTally *site_tally_new_for_mappings(SiteVisitor visit, void *self);

void site_tally_free(SiteTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SiteTally, site_tally_free)

/* Makes it visit each process at `moment`, with what has happened until then, and not at its end.
 */
void site_tally_stop_at(SiteTally *tally, const Moment *moment);

Observer site_tally_observer(SiteTally *tally);

#endif
