#include "top/sizes.h"

static void count_block(void *self, const ProcessState *state, const Block *block,
                        const Release *release, int sign G_GNUC_UNUSED) {
  if (block->flags & BLOCK_REMAINDER && !block_was_found(block)) return;
  uint64_t size = MAX(block->size, sizes_largest_in(0));
  SizeCounts *counts = &((Sizes *)self)->classes[g_bit_storage(size - 1) - SMALLEST_CLASS_LOG2];
  Amount amount = block_amount(state->process, block);
  if (!block_was_found(block)) amount_add(&counts->allocated, amount);
  if (!release) amount_add(&counts->live, amount);
  if (release && release->temporary) amount_add(&counts->temporary, amount);
}

bool sizes_compute(Sizes *sizes, Analysis *analysis, const LifetimeQuery *lifetime,
                   GError **error) {
  return lifetime_visit(analysis, lifetime, &(LifetimeVisitor){sizes, true, count_block, NULL},
                        error);
}
