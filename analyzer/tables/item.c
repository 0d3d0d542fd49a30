#include "tables/item.h"

#include "base/error.h"

#include <inttypes.h>

enum { SHARED_FLAGS = ITEM_REMAINDER | ITEM_FILE | ITEM_SHARED | ITEM_BREAK | ITEM_NO_ACCESS };
_Static_assert((int)ITEM_REMAINDER == BLOCK_REMAINDER && (int)ITEM_FILE == BLOCK_FILE &&
                   (int)ITEM_SHARED == BLOCK_SHARED && (int)ITEM_BREAK == BLOCK_BREAK &&
                   (int)ITEM_NO_ACCESS == BLOCK_NO_ACCESS,
               "these flags are copied from the block");
_Static_assert(MAX_BLOCK_BYTES >> ITEM_SIZE_BITS == 0, "every size fits");

static uint64_t largest_in(unsigned bits) { return (UINT64_C(1) << bits) - 1; }

Item item_begin(const ProcessState *state, const Block *block, LabelId label) {
  const Bin *bin = state_bin(state, block);
  return (Item){.address = block->address,
                .size = block->size,
                .alignment_log2 = block->alignment_log2,
                .start_event = block->event,
                .label = label,
                .heap = block->heap,
                .alloc_thread = bin->thread,
                .alloc_stack = bin->stack,
                .start_time = analysis_elapsed(state->analysis, block->time),
                .flags =
                    (block->flags & SHARED_FLAGS & ~(block_is_object(block) ? BLOCK_OBJECT : 0)) |
                    (block->flags & BLOCK_BACKING ? ITEM_HEAP : 0)};
}

void item_end(const ProcessState *state, Item *item, const Release *release) {
  item->end_event = state->figures.now.position;
  item->end_time = analysis_elapsed(state->analysis, state->figures.now.time);
  item->free_thread = release->thread;
  item->free_stack = release->stack;
  if (release->kind != RELEASE_FREE) item->flags |= ITEM_NOT_FREED;
}

static bool suffice(uint64_t count, unsigned bits, const char *what, GError **error) {
  return count <= largest_in(bits) ||
         fail(error, "the allocation table is limited to %" PRIu64 " %s", largest_in(bits), what);
}

bool items_suffice(const Analysis *analysis, GError **error) {
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    Point end = analysis_process(analysis, upid)->figures.now;
    if (!suffice(end.position, ITEM_EVENT_BITS, "events in a process", error) ||
        !suffice(analysis_elapsed(analysis, end.time), ITEM_TIME_BITS, "ns", error))
      return false;
  }
  return suffice(analysis->threads->len, ITEM_THREAD_BITS, "threads", error) &&
         suffice(stacks_count(analysis->code->stacks), ITEM_STACK_BITS, "stacks", error) &&
         suffice(analysis->labels->len, ITEM_LABEL_BITS, "distinct labels", error) &&
         suffice(analysis->heaps->len, ITEM_HEAP_BITS, "heaps", error);
}
