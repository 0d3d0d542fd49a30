/* The blocks that are live in a process, on every heap, with those that it inherited. */
#ifndef HEAPLEDGER_REPLAY_LIVE_H
#define HEAPLEDGER_REPLAY_LIVE_H

#include "replay/block.h"

typedef struct Live Live;

typedef enum {
  LIVE_OWN,        /* Those that the process allocated itself. */
  LIVE_EVERYTHING, /* With those inherited through fork: all that is in its address space. */
  LIVE_ALLOCATOR,  /* The mappings and brk ranges that malloc made. They are on no heap. */
} LiveScope;

typedef struct {
  const Block *at, *end;
  LiveScope scope;
} LiveIterator;

/* In an order that no result may depend on:
 *
 *   LiveIterator blocks = live_blocks(live, LIVE_OWN);
 *   for (const Block *block; (block = live_next(&blocks));) ... */
LiveIterator live_blocks(const Live *live, LiveScope scope);

/* The `event` of what a child's partial unmap has left of an inherited mapping. */
enum { INHERITED_REMAINDER = 0 };

static inline const Block *live_next(LiveIterator *blocks) {
  while (blocks->at < blocks->end) {
    const Block *block = blocks->at++;
    if (block->flags & BLOCK_RELEASED) continue;
    if ((block->heap == NO_HEAP) != (blocks->scope == LIVE_ALLOCATOR)) continue;
    if (blocks->scope != LIVE_OWN || block->event != INHERITED_REMAINDER) return block;
  }
  return NULL;
}

/* The block of that heap that starts at `address`, or NULL. On HEAP_MMAP it may lie anywhere in the
 * block, and the block may be the allocator's. */
const Block *live_find(const Live *live, HeapId heap, uint64_t address);

/* Frees what only the replay needs of a large table, until that goes on. No block moves. */
void live_make_room(const Live *live);

/* Whether an ancestor allocated it. Its bin's thread tells which, and its `event` is that one's. */
bool live_is_inherited(const Live *live, const Block *block);

const Bin *live_bin(const Live *live, BinId id);
/* The process's own bins run from the first up to the limit. */
BinId live_first_own_bin(const Live *live);
BinId live_bin_limit(const Live *live);

/* The pool that the block backs, or NO_HEAP. */
HeapId live_backed_pool(const Live *live, const Block *block);

/* The inherited blocks that this process has released, from `index` 0 on, and then NULL. */
const Block *live_released_inherited(const Live *live, size_t index);

/* A small number that is the block's alone while it is live, and is then used again. Index a
 * Vector by it to keep something for each live block. */
uint32_t live_slot(const Live *live, const Block *block);
const Block *live_at_slot(const Live *live, uint32_t slot);

#endif
