#include "replay/state.h"

#include "base/hash.h"

#include <math.h>

/* Rounding up at random, by the block's own number, keeps sums unbiased. */
Amount block_estimate(const Process *process, const Block *block) {
  static const double most = 0x1p62;
  uint64_t size = block->size;
  if (block->heap != HEAP_MALLOC) return (Amount){size, 1};
  double interval = (double)process->image->header.sample_interval;
  double weight = -1 / expm1(-(double)MAX(size, 1U) / interval);
  double dither = (double)(hash_step(0, block->event) >> 32) * 0x1p-32;
  return (Amount){(uint64_t)fmin(weight * (double)size + dither, most),
                  (uint64_t)fmin(weight + dither, most)};
}

bool state_selects(const ProcessState *state, const Block *block) {
  Filter *filter = state->analysis->filter;
  if (G_LIKELY(filter_is_default(filter))) return block->heap == HEAP_MALLOC;
  return filter_selects_size(filter, block->size) &&
         filter_selects_bin(filter, state_bin(state, block)) &&
         !filter_selects_heap(filter, live_backed_pool(state->live, block));
}

const Block *state_next_selected(const ProcessState *state, LiveIterator *blocks) {
  const Block *block = live_next(blocks);
  while (block && !state_selects(state, block)) block = live_next(blocks);
  return block;
}
