/* Most blocks are freed soon, so the latest items wait in a window that stays in the cache. From
 * there they go to the columns, a column at a time. Only later frees write to the columns. */
#include "tables/allocations.h"

#include "analysis/classifier.h"
#include "read/scan_layout.h"
#include "tables/item.h"
#include "tables/numbering.h"

enum { WINDOW_ITEMS = 4096 };

static const ColumnSet END_COLUMNS =
    COLUMN_BIT(ALLOCATION_END_EVENT) | COLUMN_BIT(ALLOCATION_END_TS) |
    COLUMN_BIT(ALLOCATION_FREE_UTID) | COLUMN_BIT(ALLOCATION_FREE_CALLSITE);
static const ColumnSet ITEM_COLUMNS =
    COLUMN_BIT(ALLOCATION_FLAGS + 1) - COLUMN_BIT(ALLOCATION_UPID);

typedef struct {
  Numbering numbering;
  Analysis *analysis;
  Table *table;
  ColumnSet columns; /* To fill. */
  uint64_t stored;   /* How many rows lie before the window. */
  Item window[WINDOW_ITEMS];
} Builder;

static bool fills(const Builder *builder, AllocationColumn column) {
  return builder->columns & COLUMN_BIT(column);
}

static Stored stored_key(uint64_t key) { return key ? stored_integer((int64_t)key) : STORED_NULL; }

static Stored item_field(const Analysis *analysis, const Item *item, AllocationColumn column) {
  switch (column) {
  case ALLOCATION_UPID:
    return item->alloc_thread ? stored_key(analysis_thread(analysis, item->alloc_thread)->upid) : 0;
  case ALLOCATION_ADDRESS: return stored_integer((int64_t)item->address);
  case ALLOCATION_SIZE: return stored_integer(item->size);
  case ALLOCATION_ALIGNMENT:
    return item->alignment_log2 ? stored_key(UINT64_C(1) << item->alignment_log2) : STORED_NULL;
  case ALLOCATION_START_EVENT: return stored_key(item->start_event);
  case ALLOCATION_END_EVENT: return stored_key(item->end_event);
  case ALLOCATION_START_TS: return stored_integer(analysis->start_time + item->start_time);
  case ALLOCATION_END_TS:
    return item->end_event ? stored_integer(analysis->start_time + item->end_time) : STORED_NULL;
  case ALLOCATION_ALLOC_UTID: return stored_key(item->alloc_thread);
  case ALLOCATION_FREE_UTID: return stored_key(item->free_thread);
  case ALLOCATION_ALLOC_CALLSITE: return stored_key(item->alloc_stack);
  case ALLOCATION_FREE_CALLSITE: return stored_key(item->free_stack);
  case ALLOCATION_METADATA: return stored_key(item->label);
  case ALLOCATION_CATEGORY: return stored_key(item->category);
  case ALLOCATION_HEAP: return stored_key(item->heap);
  default: return stored_integer(item->flags);
  }
}

static void store_items(Builder *builder, ColumnSet columns, uint64_t first_row, const Item *items,
                        size_t count) {
  for (columns &= builder->columns; columns; columns &= columns - 1) {
    AllocationColumn index = __builtin_ctzll(columns);
    Column *column = &builder->table->columns[index];
    for (size_t i = 0; i < count; i++)
      column_set(column, first_row + i, item_field(builder->analysis, &items[i], index));
  }
}

static void store_window(Builder *builder) {
  size_t count = builder->numbering.count - builder->stored;
  store_items(builder, ITEM_COLUMNS, builder->stored, builder->window, count);
  builder->stored += count;
}

/* NULL if it has left the window. */
static Item *waiting_item(Builder *builder, uint64_t id) {
  return id > builder->stored ? &builder->window[id - 1 - builder->stored] : NULL;
}

static void add_flags(Builder *builder, uint64_t id, unsigned flags) {
  if (!id || !flags || !fills(builder, ALLOCATION_FLAGS)) return;
  Item *item = waiting_item(builder, id);
  Column *column = &builder->table->columns[ALLOCATION_FLAGS];
  if (item)
    item->flags |= flags;
  else
    column_set(column, id - 1, stored_integer(integer_of(column_get(column, id - 1)) | flags));
}

static void store_weight(Builder *builder, AllocationColumn column, uint64_t id, uint64_t value) {
  if (fills(builder, column))
    column_set(&builder->table->columns[column], id - 1, stored_integer((int64_t)value));
}

static void on_allocate(void *self, const ProcessState *state, const Block *block, LabelId label) {
  Builder *builder = self;
  uint64_t id = numbering_add(&builder->numbering, state, block);
  if (!id) return;
  Item *item = waiting_item(builder, id);
  *item = item_begin(state, block, label);
  if (fills(builder, ALLOCATION_CATEGORY))
    item->category = category_of(builder->analysis, state_bin(state, block));
  Amount amount = block_amount(state->process, block);
  store_weight(builder, ALLOCATION_WEIGHT, id, amount.blocks);
  store_weight(builder, ALLOCATION_WEIGHTED_SIZE, id, amount.bytes);
  if (id - builder->stored == WINDOW_ITEMS) store_window(builder);
}

static void on_release(void *self, const ProcessState *state, const Block *block,
                       const Release *release) {
  Builder *builder = self;
  uint64_t id = numbering_own(&builder->numbering, state, block);
  if (!id) return;
  Item late = {0};
  Item *item = waiting_item(builder, id) ?: &late;
  item_end(state, item, release);
  if (item != &late) return;
  store_items(builder, END_COLUMNS, id - 1, &late, 1);
  add_flags(builder, id, late.flags);
}

static void on_note(void *self, const ProcessState *state, const Note *note) {
  Builder *builder = self;
  if (note->kind == NOTE_BACKING)
    add_flags(builder, numbering_find(&builder->numbering, state, note->block), ITEM_HEAP);
}

/* A root heap's addresses are not the process's. */
static bool is_in_address_space(const Analysis *analysis, HeapId heap) {
  while (heap >= HEAP_FIRST_DECLARED) heap = analysis_heap(analysis, heap)->parent;
  return heap != NO_HEAP;
}

static void on_scan(void *self, const ProcessState *state, const Scan *scan) {
  Builder *builder = self;
  g_autoptr(ScanLayout) layout = scan_layout_read(state->process->image, scan->info);
  if (!layout || !scan_bytes_in_state(layout, (AddressRange){0, UINT64_MAX}, PAGE_SWAPPED)) return;
  LiveIterator blocks = live_blocks(state->live, LIVE_OWN);
  for (const Block *block; (block = live_next(&blocks));) {
    AddressRange range = {block->address, block->address + block->size};
    if (is_in_address_space(builder->analysis, block->heap) &&
        scan_bytes_in_state(layout, range, PAGE_SWAPPED))
      add_flags(builder, numbering_own(&builder->numbering, state, block), ITEM_SWAP);
  }
}

static Observer on_begin(void *self, G_GNUC_UNUSED const ProcessState *state) {
  const Builder *builder = self;
  bool flags = fills(builder, ALLOCATION_FLAGS);
  return (Observer){.self = self,
                    .allocate = on_allocate,
                    .release = flags || builder->columns & END_COLUMNS ? on_release : NULL,
                    .note = flags ? on_note : NULL,
                    .scan = flags ? on_scan : NULL};
}

static Walker start(Storage *storage) {
  Builder *builder = g_new0(Builder, 1);
  builder->numbering = numbering_new(storage->analysis);
  builder->analysis = storage->analysis;
  builder->table = storage_table(storage, &allocation_table);
  builder->columns = table_missing_columns(builder->table);
  return (Walker){builder, .begin = on_begin};
}

static bool finish(Storage *storage, void *self, GError **error) {
  g_autofree Builder *builder = self;
  store_window(builder);
  builder->table->rows = builder->stored;
  numbering_clear(&builder->numbering);
  if (storage->analysis->sampled)
    warnings_add(storage->analysis->warnings,
                 "The rows of `allocation` are samples: add up weight and weighted_size.");
  return items_suffice(storage->analysis, error);
}

static const TableWalk ALLOCATIONS_WALK = {ALL_COLUMNS, start, finish};

static const ColumnSpec COLUMN_SPECS[ALLOCATION_COLUMNS + 1] = {
    [ALLOCATION_ID] = {"id", COLUMN_ROW_ID},
    [ALLOCATION_UPID] = {"upid", COLUMN_KEY},
    [ALLOCATION_ADDRESS] = {"address", COLUMN_INTEGER},
    [ALLOCATION_SIZE] = {"size", COLUMN_INTEGER},
    [ALLOCATION_ALIGNMENT] = {"alignment", COLUMN_INTEGER},
    [ALLOCATION_START_EVENT] = {"start_event", COLUMN_INTEGER},
    [ALLOCATION_END_EVENT] = {"end_event", COLUMN_INTEGER},
    [ALLOCATION_START_TS] = {"start_ts", COLUMN_INTEGER},
    [ALLOCATION_END_TS] = {"end_ts", COLUMN_INTEGER},
    [ALLOCATION_ALLOC_UTID] = {"alloc_utid", COLUMN_KEY},
    [ALLOCATION_FREE_UTID] = {"free_utid", COLUMN_KEY},
    [ALLOCATION_ALLOC_CALLSITE] = {"alloc_callsite_id", COLUMN_KEY},
    [ALLOCATION_FREE_CALLSITE] = {"free_callsite_id", COLUMN_KEY},
    [ALLOCATION_METADATA] = {"metadata_id", COLUMN_KEY},
    [ALLOCATION_CATEGORY] = {"category_id", COLUMN_KEY},
    [ALLOCATION_HEAP] = {"heap_id", COLUMN_KEY},
    [ALLOCATION_FLAGS] = {"flags", COLUMN_INTEGER},
    [ALLOCATION_WEIGHT] = {"weight", COLUMN_INTEGER},
    [ALLOCATION_WEIGHTED_SIZE] = {"weighted_size", COLUMN_INTEGER},
};

const TableSpec allocation_table = {
    "allocation", "Each block of every heap, with its free. heap_id is 1 for malloc and 2 for mmap",
    .columns = COLUMN_SPECS, TABLE_LAZY_COLUMNS | TABLE_LARGE, &ALLOCATIONS_WALK};
