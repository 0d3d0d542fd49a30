#include "accounting/backings.h"

#include "base/hash.h"

/* A later block takes the place of an earlier one at its address, which bounds the table. The
 * thread tells processes apart, and stays the same in a child that inherits the block. */
static int64_t key_of(const Block *block) {
  return (int64_t)hash_step(hash_step(hash_step(0, block->address), block->heap), block->thread);
}

Backings *backings_new(void) {
  return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

void backings_add(Backings *backings, const Block *block, HeapId pool) {
  int64_t key = key_of(block);
  g_hash_table_insert(backings, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(pool));
}

HeapId backings_pool_of(Backings *backings, const Block *block) {
  if (!(block->flags & BLOCK_BACKING)) return 0;
  int64_t key = key_of(block);
  return GPOINTER_TO_UINT(g_hash_table_lookup(backings, &key));
}
