/* A checkpoint of the live table: the process's own blocks, and which inherited ones are gone. */
#include "replay/live_table.h"

#include "base/memory.h"

typedef struct {
  uint64_t address;
  uint64_t heap;
} BlockName;

uint64_t live_weight(const Live *live) {
  const LiveLevel *level = &live->level;
  return live_own_count(live) + (live->undo->len - level->first_undo) +
         (live->bins.count - live->bins.level.first_own);
}

static void archive_gone(Live *live, Archive *archive) {
  g_autoptr(GArray) gone = g_array_new(false, false, sizeof(BlockName));
  for (guint i = live->level.first_undo; i < live->undo->len; i++) {
    const Block *block = live_block(live, g_array_index(live->undo, uint32_t, i));
    g_array_append_val(gone, ((BlockName){block->address, block->heap}));
  }
  archive_array(archive, gone);
  for (guint i = 0; archive->loading && i < gone->len; i++) {
    BlockName name = g_array_index(gone, BlockName, i);
    Block *block =
        (Block *)live_find(live, name.heap == NO_HEAP ? HEAP_MMAP : name.heap, name.address);
    if (archive_require(archive, block)) live_remove(live, block);
  }
}

static void save_blocks(const Live *live, Archive *archive) {
  Block rows[ARCHIVE_GROUP_ROWS];
  size_t count = 0;
  archive_count(archive, live_own_count(live));
  for (uint32_t slot = live->level.first_own; slot < live->slot_limit; slot++) {
    Block *row = &rows[count];
    *row = *live_block(live, slot);
    if (row->flags & BLOCK_RELEASED) continue;
    if (row->heap != HEAP_MMAP) row->next = 0;
    if (++count < ARCHIVE_GROUP_ROWS) continue;
    archive_rows(archive, rows, count, sizeof *rows);
    count = 0;
  }
  archive_rows(archive, rows, count, sizeof *rows);
}

static bool is_sound(const Live *live, const Analysis *analysis, const Block *block) {
  bool inherited = block->event == INHERITED_REMAINDER || block->heap == NO_HEAP;
  BinId lowest = inherited ? 1 : live->bins.level.first_own;
  if (block->bin < lowest || block->bin >= live->bins.count || block->flags & BLOCK_RELEASED ||
      whole_heap(live_bin(live, block->bin)->heap) != block->heap)
    return false;
  if (!block_is_mapping(block)) return block->event != INHERITED_REMAINDER;
  uint64_t end = block->address + block->size;
  return block->mapping_label < analysis->labels->len && end > block->address &&
         !live_first_mapping(live, block->address, end);
}

static void load_blocks(Live *live, const Analysis *analysis, Archive *archive) {
  uint32_t count = archive_count(archive, 0);
  live_expect(live, count);
  for (size_t done = 0; done < count && !archive->failed; done += ARCHIVE_GROUP_ROWS) {
    Block rows[ARCHIVE_GROUP_ROWS];
    size_t some = MIN(count - done, ARCHIVE_GROUP_ROWS);
    archive_rows(archive, rows, some, sizeof *rows);
    for (size_t i = 0; i < some && archive_require(archive, is_sound(live, analysis, &rows[i]));
         i++)
      live_add(live, rows[i]);
  }
}

/* For each of the process's own blocks that backs a pool, in the order of their slots. */
static void archive_backings(Live *live, const Analysis *analysis, Archive *archive) {
  if (!archive_count(archive, g_hash_table_size(live->backed_pools))) return;
  for (uint32_t slot = live->level.first_own; slot < live->slot_limit; slot++) {
    Block *block = live_block(live, slot);
    if ((block->flags & (BLOCK_BACKING | BLOCK_RELEASED)) != BLOCK_BACKING) continue;
    HeapId pool = live_backed_pool(live, block);
    ARCHIVE(archive, pool);
    if (archive_require(archive, pool == NO_HEAP ||
                                     (pool >= HEAP_FIRST_DECLARED && pool < analysis->heaps->len)))
      live_mark_backing(live, block, pool);
  }
}

void live_archive(Live *live, const Analysis *analysis, Archive *archive) {
  MEMORY_IS_FOR(archive->loading ? "loading a checkpoint" : "saving a checkpoint");
  bins_archive(&live->bins, analysis, archive);
  archive_gone(live, archive);
  if (archive->loading)
    load_blocks(live, analysis, archive);
  else
    save_blocks(live, archive);
  archive_backings(live, analysis, archive);
}
