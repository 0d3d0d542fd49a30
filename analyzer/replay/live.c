#include "replay/live_table.h"

#include "base/order.h"
#include "base/tree.h"

enum {
  FIRST_BUCKETS = 1024,
  SPARSE_BUCKETS = 1 << 21,
  SPARSE_BUCKETS_PER_SLOT = 8,
  FEWEST_SLOTS_UNCHAINED = 1 << 16
};

typedef struct {
  Vector slots; /* uint32_t, in no order. */
  uint32_t count;
} PoolSlots;

static void free_pool(void *pool) {
  vector_clear(&((PoolSlots *)pool)->slots);
  g_free(pool);
}

static int compare_addresses(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
  return ORDER_OF(a, b);
}

/* It also gives back the memory of a large one. */
static void empty_table(Live *live) {
  vector_clear(&live->blocks);
  vector_clear(&live->buckets);
  vector_clear(&live->free_slots);
  vector_clear(&live->places_in_pools);
  g_clear_pointer(&live->mappings, g_tree_unref);
  g_hash_table_remove_all(live->pools);
  g_hash_table_remove_all(live->backed_pools);
  live->mappings = g_tree_new_with_data(compare_addresses, NULL);
  live->slot_limit = live->roomy_limit = 1;
  live->unchained = false;
  live->bucket_mask = FIRST_BUCKETS - 1;
  VECTOR_AT(&live->blocks, Block, 0)->flags = BLOCK_RELEASED;
  vector_reserve(&live->buckets, FIRST_BUCKETS, sizeof(uint32_t));
}

Live *live_new(void) {
  Live *live = g_new(Live, 1);
  *live = (Live){.level = {.first_own = 1},
                 .pools = g_hash_table_new_full(NULL, NULL, NULL, free_pool),
                 .backed_pools = g_hash_table_new(NULL, NULL),
                 .undo = g_array_new(false, false, sizeof(uint32_t))};
  bins_init(&live->bins);
  empty_table(live);
  return live;
}

void live_free(Live *live) {
  vector_clear(&live->blocks);
  vector_clear(&live->buckets);
  vector_clear(&live->free_slots);
  vector_clear(&live->places_in_pools);
  g_tree_unref(live->mappings);
  g_hash_table_unref(live->pools);
  g_hash_table_unref(live->backed_pools);
  g_array_unref(live->undo);
  bins_clear(&live->bins);
  g_free(live);
}

static void chain(Live *live, uint32_t slot) {
  if (live->unchained) return;
  Block *block = live_block(live, slot);
  uint32_t *bucket = live_bucket(live, block->address);
  block->next = *bucket;
  *bucket = slot;
}

/* A collision costs a mispredicted branch, so a table is kept sparse for as long as it is small. */
static uint32_t most_slots(const Live *live) {
  return live->bucket_mask / (live->bucket_mask < SPARSE_BUCKETS ? SPARSE_BUCKETS_PER_SLOT : 1);
}

static bool is_crowded(const Live *live) { return live->slot_limit > most_slots(live); }

static void drop_chains(Live *live) {
  vector_clear(&live->buckets);
  live->unchained = true;
}

void live_need_chains(Live *live) {
  if (!live->unchained) return;
  live->unchained = false;
  while (is_crowded(live))
    live->bucket_mask = live->bucket_mask << (live->bucket_mask < SPARSE_BUCKETS ? 2 : 1) | 3;
  vector_reserve(&live->buckets, (size_t)live->bucket_mask + 1, sizeof(uint32_t));
  for (uint32_t slot = 1; slot < live->slot_limit; slot++) {
    const Block *block = live_block(live, slot);
    if (!(block->flags & BLOCK_RELEASED) && !block_is_mapping(block)) chain(live, slot);
  }
}

void live_make_room(const Live *live) {
  if (!live->replaying && live->slot_limit >= FEWEST_SLOTS_UNCHAINED) drop_chains((Live *)live);
}

void live_expect(Live *live, uint32_t count) {
  if (count >= MAX(live->slot_limit, FEWEST_SLOTS_UNCHAINED)) drop_chains(live);
}

static uint32_t new_slot(Live *live) {
  if (!live->unchained && is_crowded(live)) {
    drop_chains(live);
    live_need_chains(live);
  }
  vector_item(&live->blocks, live->slot_limit, sizeof(Block));
  live->roomy_limit = MIN(live->blocks.capacity, most_slots(live));
  return live->slot_limit++;
}

static PoolSlots *pool_of(Live *live, HeapId heap) {
  PoolSlots *pool = g_hash_table_lookup(live->pools, GUINT_TO_POINTER(heap));
  if (pool) return pool;
  pool = g_new0(PoolSlots, 1);
  g_hash_table_insert(live->pools, GUINT_TO_POINTER(heap), pool);
  return pool;
}

static void put_in_pool(Live *live, PoolSlots *pool, uint32_t place, uint32_t slot) {
  *VECTOR_AT(&pool->slots, uint32_t, place) = slot;
  *VECTOR_AT(&live->places_in_pools, uint32_t, slot) = place;
}

static void join_pool(Live *live, PoolSlots *pool, uint32_t slot) {
  put_in_pool(live, pool, pool->count++, slot);
}

static void leave_pool(Live *live, PoolSlots *pool, uint32_t slot) {
  uint32_t last = *VECTOR_AT(&pool->slots, uint32_t, --pool->count);
  put_in_pool(live, pool, *VECTOR_AT(&live->places_in_pools, uint32_t, slot), last);
}

static void index_block(Live *live, uint32_t slot) {
  const Block *block = live_block(live, slot);
  if (block_is_mapping(block))
    g_tree_insert(live->mappings, GSIZE_TO_POINTER(block->address), GUINT_TO_POINTER(slot));
  else
    chain(live, slot);
  if (block->heap >= HEAP_FIRST_DECLARED) join_pool(live, pool_of(live, block->heap), slot);
}

Block *live_add(Live *live, Block added) {
  uint32_t slot = live_has_free_slot(live) ? live_take_free_slot(live) : new_slot(live);
  *live_block(live, slot) = added;
  index_block(live, slot);
  return live_block(live, slot);
}

static void unindex(Live *live, Block *block) {
  if (block_is_mapping(block))
    g_tree_remove(live->mappings, GSIZE_TO_POINTER(block->address));
  else if (!live->unchained)
    *live_link(live, block->heap, block->address) = block->next;
  if (block->heap >= HEAP_FIRST_DECLARED)
    leave_pool(live, pool_of(live, block->heap), live_slot(live, block));
  block->flags |= BLOCK_RELEASED;
}

void live_remove(Live *live, Block *block) {
  uint32_t slot = live_slot(live, block);
  unindex(live, block);
  if (slot < live->level.first_own)
    g_array_append_val(live->undo, slot);
  else
    live_free_slot(live, slot);
}

LiveLevel live_enter_child(Live *live) {
  LiveLevel parents = live->level;
  parents.parents_bins = bins_enter_child(&live->bins);
  live->level = (LiveLevel){
      .first_own = live->slot_limit, .first_free = live->free_count, .first_undo = live->undo->len};
  return parents;
}

void live_leave_child(Live *live, LiveLevel parents) {
  bins_leave_child(&live->bins, parents.parents_bins);
  if (live->level.first_own == 1) empty_table(live);
  while (live->slot_limit > live->level.first_own) {
    Block *block = live_block(live, --live->slot_limit);
    if (!(block->flags & BLOCK_RELEASED)) unindex(live, block);
  }
  for (guint i = live->level.first_undo; i < live->undo->len; i++) {
    uint32_t slot = g_array_index(live->undo, uint32_t, i);
    live_block(live, slot)->flags &= ~BLOCK_RELEASED;
    index_block(live, slot);
  }
  g_array_set_size(live->undo, live->level.first_undo);
  live->free_count = live->level.first_free;
  live->level = parents;
}

static Block *mapping_at(const Live *live, const void *key) {
  return key ? live_block(live, GPOINTER_TO_UINT(g_tree_lookup(live->mappings, key))) : NULL;
}

Block *live_first_mapping(const Live *live, uint64_t start, uint64_t end) {
  if (start >= end) return NULL;
  TreeKeys keys = tree_keys_around(live->mappings, compare_addresses, GSIZE_TO_POINTER(start));
  Block *block = mapping_at(live, keys.floor);
  if (block && start - block->address < block->size) return block;
  block = mapping_at(live, keys.above);
  return block && block->address < end ? block : NULL;
}

void live_mark_backing(Live *live, Block *block, HeapId pool) {
  block->flags |= BLOCK_BACKING;
  g_hash_table_insert(live->backed_pools, GUINT_TO_POINTER(live_slot(live, block)),
                      GUINT_TO_POINTER(pool));
}

HeapId live_backed_pool(const Live *live, const Block *block) {
  if (!(block->flags & BLOCK_BACKING)) return NO_HEAP;
  return GPOINTER_TO_UINT(
      g_hash_table_lookup(live->backed_pools, GUINT_TO_POINTER(live_slot(live, block))));
}

const Bin *live_bin(const Live *live, BinId id) { return bins_at(&live->bins, id); }
BinId live_first_own_bin(const Live *live) { return live->bins.level.first_own; }
BinId live_bin_limit(const Live *live) { return live->bins.count; }

static int older_first(const void *left, const void *right, void *live) {
  const Block *a = live_block(live, *(const uint32_t *)left);
  const Block *b = live_block(live, *(const uint32_t *)right);
  return ORDER_OF(live_is_inherited(live, b), live_is_inherited(live, a)) ?: ORDER_OF(a->event, b->event) ?: ORDER_OF(a->address, b->address);
}

GArray *live_pool_slots(const Live *live, HeapId heap) {
  GArray *slots = g_array_new(false, false, sizeof(uint32_t));
  const PoolSlots *pool = g_hash_table_lookup(live->pools, GUINT_TO_POINTER(heap));
  if (pool) g_array_append_vals(slots, pool->slots.items, pool->count);
  g_array_sort_with_data(slots, older_first, (void *)live);
  return slots;
}

LiveIterator live_blocks(const Live *live, LiveScope scope) {
  return (LiveIterator){live_block(live, scope == LIVE_OWN ? live->level.first_own : 0),
                        live_block(live, live->slot_limit), scope};
}

const Block *live_find(const Live *live, HeapId heap, uint64_t address) {
  if (heap == HEAP_MMAP) return live_first_mapping(live, address, address + 1);
  live_need_chains((Live *)live);
  uint32_t slot = *live_link(live, heap, address);
  return slot ? live_block(live, slot) : NULL;
}

bool live_is_inherited(const Live *live, const Block *block) {
  return live_slot(live, block) < live->level.first_own || block->event == INHERITED_REMAINDER;
}

const Block *live_released_inherited(const Live *live, size_t index) {
  index += live->level.first_undo;
  if (index >= live->undo->len) return NULL;
  return live_block(live, g_array_index(live->undo, uint32_t, index));
}

uint32_t live_slot(const Live *live, const Block *block) {
  return (uint32_t)(block - live_block(live, 0));
}
const Block *live_at_slot(const Live *live, uint32_t slot) { return live_block(live, slot); }
