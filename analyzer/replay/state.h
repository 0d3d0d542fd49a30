/* A process at one point of its life, as a replay has it. It and its blocks are valid until the
 * replay moves. */
#ifndef HEAPLEDGER_REPLAY_STATE_H
#define HEAPLEDGER_REPLAY_STATE_H

#include "analysis/analysis.h"
#include "replay/bins.h"
#include "replay/live.h"

typedef struct {
  Utid utid;
  uint32_t tid;
  uint64_t last_event; /* The number of its latest allocation or release, or 0. */

  /* Private. */
  uint64_t last_allocation;
  LabelId label;
  uint32_t scope_depth;
  uint32_t inherited_scopes; /* Open at the fork. They are the parent's, but end here too. */
  uint32_t disables;         /* Its calls of __lsan_disable() that are not undone yet. */
} ThreadState;

typedef struct ProcessState ProcessState;
struct ProcessState {
  Analysis *analysis;
  const Process *process;
  const ProcessState *parent; /* As it was at the fork, or NULL. */
  const Live *live;
  const Bins *bins; /* Those of `live`. */
  Figures figures;
  GArray *threads; /* ThreadState: those that have started. */
  /* See base/number_map.h. */
  GHashTable *ignored;      /* Given to __lsan_ignore_object(): the position then, plus 1. */
  GHashTable *root_regions; /* The bytes of each that is registered. */
};

Amount block_estimate(const Process *process, const Block *block);

/* What a block counts for: its size and 1, or what it stands for if it is a sample. Always the
 * same for one block. Add these up, and never `size` itself. */
static inline Amount block_amount(const Process *process, const Block *block) {
  if (G_UNLIKELY(process_sampled(process))) return block_estimate(process, block);
  return (Amount){block->size, 1};
}

static inline const Bin *state_bin(const ProcessState *state, const Block *block) {
  return bins_at(state->bins, block->bin);
}

/* Whether the block passes the filter, be it the process's own or inherited. */
bool state_selects(const ProcessState *state, const Block *block);

/* The next of `blocks` that does. Over LIVE_OWN, those are what a report lists under the process.
 */
const Block *state_next_selected(const ProcessState *state, LiveIterator *blocks);

#endif
