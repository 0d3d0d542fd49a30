/* The allocation item: a block paired with its release, in one cache line. */
#ifndef HEAPLEDGER_TABLES_ITEM_H
#define HEAPLEDGER_TABLES_ITEM_H

#include "replay/state.h"

/* The `flags` column. Users' queries depend on these values. */
typedef enum {
  ITEM_HEAP = 1,      /* It backs a pool. */
  ITEM_SWAP = 2,      /* Part of it was swapped out at a scan. */
  ITEM_REMAINDER = 4, /* What a partial unmap left of a mapping. */
  ITEM_FILE = 8,      /* These four describe mappings. */
  ITEM_SHARED = 16,
  ITEM_BREAK = 32,
  ITEM_NO_ACCESS = 64,
  ITEM_NOT_FREED = 128, /* It ended without a free: by a partial unmap, or by an overlap. */
} ItemFlags;

enum {
  ITEM_SIZE_BITS = 56,
  ITEM_EVENT_BITS = 44,
  ITEM_TIME_BITS = 56, /* Over two years. */
  ITEM_THREAD_BITS = 28,
  ITEM_STACK_BITS = 30,
  ITEM_LABEL_BITS = 25,
  ITEM_HEAP_BITS = 21,
};

/* Times count from the start of the recording. While it is live, all that says "end" or "free" is
 * 0. */
typedef struct __attribute__((packed, aligned(8))) {
  uint64_t address;
  uint64_t size : ITEM_SIZE_BITS, alignment_log2 : 6;
  uint64_t start_event : ITEM_EVENT_BITS, end_event : ITEM_EVENT_BITS;
  uint64_t label : ITEM_LABEL_BITS, heap : ITEM_HEAP_BITS;
  uint64_t alloc_thread : ITEM_THREAD_BITS, free_thread : ITEM_THREAD_BITS;
  uint64_t alloc_stack : ITEM_STACK_BITS, free_stack : ITEM_STACK_BITS;
  uint64_t start_time : ITEM_TIME_BITS, end_time : ITEM_TIME_BITS;
  uint64_t category : 16, flags : 8;
} Item;
_Static_assert(sizeof(Item) == 64, "an item is one cache line");

/* Its category is left at 0, since finding that may need symbols. */
Item item_begin(const ProcessState *state, const Block *block, LabelId label);
void item_end(const ProcessState *state, Item *item, const Release *release);

/* False if the recording has more of something than an item can number. */
bool items_suffice(const Analysis *analysis, GError **error);

#endif
