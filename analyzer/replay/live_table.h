/* The replay's side of replay/live.h.
 *
 * All processes share one table, as only one is replayed at a time. A
 * child's blocks go above its ancestors'. What it frees of theirs is put back when it ends, so a
 * fork costs nothing for the size of the heap. */
#ifndef HEAPLEDGER_REPLAY_LIVE_TABLE_H
#define HEAPLEDGER_REPLAY_LIVE_TABLE_H

#include "common/os/compiler.h"
#include "replay/bins.h"
#include "replay/live.h"

/* What a fork sets aside. */
typedef struct {
  uint32_t first_own;  /* Slots below it are inherited. Slot 0 is never used. */
  uint32_t first_free; /* In Live.free_slots: those before it are its ancestors'. */
  guint first_undo;
  BinLevel parents_bins; /* Only in what live_enter_child() returns. */
} LiveLevel;

struct Live {
  Vector blocks;
  uint32_t slot_limit;
  uint32_t roomy_limit; /* Up to this one, neither the blocks nor the buckets need more room. */
  Vector free_slots;    /* uint32_t: a stack, so that the next few can be fetched ahead. */
  uint32_t free_count;
  LiveLevel level;
  Vector buckets; /* uint32_t: chains of the blocks that are no mappings. */
  uint32_t bucket_mask;
  bool unchained;           /* There are no buckets for now, and `next` means nothing. */
  bool replaying;           /* Then there must be. */
  GTree *mappings;          /* Slots by address. */
  GHashTable *pools;        /* For each declared heap, its slots. */
  Vector places_in_pools;   /* uint32_t by slot: where it is among those. */
  GHashTable *backed_pools; /* By slot. It holds only where the block is BLOCK_BACKING. */
  Bins bins;
  GArray *undo; /* The slots of inherited blocks that were removed. */
};

Live *live_new(void);
void live_free(Live *live);

/* Only a search by address needs the chains, and they are a sixth of a large table. So a checkpoint
 * is loaded without them, and they are made when events follow. */
void live_need_chains(Live *live);

LiveLevel live_enter_child(Live *live);
void live_leave_child(Live *live, LiveLevel parents);

/* In live_archive.c. Loads only into a child that has just been entered. One that
 * `is_alone` has nothing of its ancestors'. */
void live_archive(Live *live, const Analysis *analysis, bool is_alone, Archive *archive);
uint64_t live_weight(const Live *live);

static inline uint32_t live_own_count(const Live *live) {
  return live->slot_limit - live->level.first_own - (live->free_count - live->level.first_free);
}

static inline bool block_is_mapping(const Block *block) {
  return block->heap == HEAP_MMAP || block->heap == NO_HEAP;
}

static inline Block *live_block(const Live *live, uint32_t slot) {
  return (Block *)live->blocks.items + slot;
}

/* A block may lie across two cache lines. */
ALWAYS_INLINE void live_prefetch(const Live *live, uint32_t slot) {
  __builtin_prefetch(live_block(live, slot));
  __builtin_prefetch(&live_block(live, slot)->next);
}

static inline void live_free_slot(Live *live, uint32_t slot) {
  *VECTOR_AT(&live->free_slots, uint32_t, live->free_count++) = slot;
}

/* Neighbouring blocks get neighbouring buckets, so a program's locality becomes the table's. Only
 * blocks that lie further apart than the table is long can collide. */
static inline uint32_t *live_bucket(const Live *live, uint64_t address) {
  enum { GRANULE_BITS = 4 };
  uint64_t granule = address >> GRANULE_BITS;
  uint64_t shift = (granule & ~(uint64_t)live->bucket_mask) * UINT64_C(0x9e3779b97f4a7c15);
  return (uint32_t *)live->buckets.items +
         ((granule + __builtin_bswap64(shift)) & live->bucket_mask);
}

/* The link that leads to the block, or else the empty one at the end of its chain. */
ALWAYS_INLINE uint32_t *live_link(const Live *live, HeapId heap, uint64_t address) {
  uint32_t *link = live_bucket(live, address);
  while (*link) {
    Block *block = live_block(live, *link);
    if (block->address == address && block->heap == heap) break;
    link = &block->next;
  }
  return link;
}

/* Drops the chains if that many more blocks would be most of a large table. */
void live_expect(Live *live, uint32_t count);

/* Whether it has outgrown the processor's nearest cache, so that fetching ahead pays. */
static inline bool live_is_large(const Live *live) {
  enum { CACHED_SLOTS = 1 << 10 };
  return live->slot_limit > CACHED_SLOTS;
}

ALWAYS_INLINE void live_prefetch_free_slot(const Live *live) {
  enum { AHEAD = 8 };
  const uint32_t *free_slots = live->free_slots.items;
  if (live->free_count >= AHEAD) live_prefetch(live, free_slots[live->free_count - AHEAD]);
}

static inline bool live_has_free_slot(const Live *live) {
  return live->free_count > live->level.first_free;
}

static inline uint32_t live_take_free_slot(Live *live) {
  return ((const uint32_t *)live->free_slots.items)[--live->free_count];
}

/* Adds a block whose address is not live. Other blocks may move. */
Block *live_add(Live *live, Block added);

/* Whether a block can be added without the table growing. */
ALWAYS_INLINE bool live_has_room(const Live *live) {
  return live_has_free_slot(live) || live->slot_limit < live->roomy_limit;
}

/* The place for one on the malloc heap, at the empty `link` of its chain. There must be room. */
ALWAYS_INLINE Block *live_add_linked(Live *live, uint32_t *link) {
  *link = live_has_free_slot(live) ? live_take_free_slot(live) : live->slot_limit++;
  return live_block(live, *link);
}

void live_remove(Live *live, Block *block);

/* The same for the process's own block on the malloc heap that `link` leads to. */
ALWAYS_INLINE void live_remove_linked(Live *live, uint32_t *link) {
  uint32_t slot = *link;
  Block *block = live_block(live, slot);
  *link = block->next;
  block->flags |= BLOCK_RELEASED;
  live_free_slot(live, slot);
}

/* The lowest mapping that has a byte from `start` up to `end`, or NULL. */
Block *live_first_mapping(const Live *live, uint64_t start, uint64_t end);

void live_mark_backing(Live *live, Block *block, HeapId pool);

/* The slots (uint32_t) of a declared heap's blocks, oldest first. The caller frees them. */
GArray *live_pool_slots(const Live *live, HeapId heap);

#endif
