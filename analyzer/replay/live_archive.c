/* A checkpoint of the live table: the process's own blocks, and which inherited ones are gone. */
#include "replay/live_table.h"

#include "base/memory.h"

typedef struct {
  uint64_t address;
  uint64_t heap;
} BlockName;

/* The bit-fields are saved as two words: see block_set_words(). */
static DEFINE_SHAPE(block_shape, Block, 40, SAVED(address),
                    {sizeof(uint64_t), 2 * sizeof(uint64_t), NULL}, SAVED(time), SAVED(bin),
                    SAVED(mapping_label));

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

/* What is left of an inherited mapping is in an ancestor's bin. */
static bool is_saved(const Live *live, const Block *block, bool is_alone) {
  return !(block->flags & BLOCK_RELEASED) && !(is_alone && block->bin < live->bins.level.first_own);
}

static uint32_t count_saved(const Live *live, bool is_alone) {
  if (!is_alone) return live_own_count(live);
  uint32_t count = 0;
  for (uint32_t slot = live->level.first_own; slot < live->slot_limit; slot++)
    count += is_saved(live, live_block(live, slot), is_alone);
  return count;
}

static void save_blocks(const Live *live, bool is_alone, Archive *archive) {
  Block rows[ARCHIVE_GROUP_ROWS];
  size_t count = 0;
  archive_count(archive, count_saved(live, is_alone));
  for (uint32_t slot = live->level.first_own; slot < live->slot_limit; slot++) {
    Block *row = &rows[count];
    *row = *live_block(live, slot);
    if (!is_saved(live, row, is_alone)) continue;
    if (row->heap != HEAP_MMAP) row->next = 0;
    if (++count < ARCHIVE_GROUP_ROWS) continue;
    archive_shaped_rows(archive, rows, count, block_shape());
    count = 0;
  }
  archive_shaped_rows(archive, rows, count, block_shape());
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
    archive_shaped_rows(archive, rows, some, block_shape());
    for (size_t i = 0; i < some && archive_require(archive, is_sound(live, analysis, &rows[i]));
         i++)
      live_add(live, rows[i]);
  }
}

/* For each of the process's own blocks that backs a pool, in the order of their slots. */
static void archive_backings(Live *live, const Analysis *analysis, bool is_alone,
                             Archive *archive) {
  if (!archive_count(archive, g_hash_table_size(live->backed_pools))) return;
  for (uint32_t slot = live->level.first_own; slot < live->slot_limit; slot++) {
    Block *block = live_block(live, slot);
    if (!(block->flags & BLOCK_BACKING) || !is_saved(live, block, is_alone)) continue;
    HeapId pool = live_backed_pool(live, block);
    ARCHIVE(archive, pool);
    if (archive_require(archive, pool == NO_HEAP ||
                                     (pool >= HEAP_FIRST_DECLARED && pool < analysis->heaps->len)))
      live_mark_backing(live, block, pool);
  }
}

void live_archive(Live *live, const Analysis *analysis, bool is_alone, Archive *archive) {
  MEMORY_IS_FOR(archive->loading ? "loading a checkpoint" : "saving a checkpoint");
  bins_archive(&live->bins, analysis, is_alone, archive);
  if (!is_alone) archive_gone(live, archive);
  if (archive->loading)
    load_blocks(live, analysis, archive);
  else
    save_blocks(live, is_alone, archive);
  archive_backings(live, analysis, is_alone, archive);
}
