/* The heaps beside malloc's: mappings, threads' stacks, and those that the program declares. */
#include "replay/run.h"

#include "base/number_map.h"
#include "common/os/range.h"

#include <sys/mman.h>

enum { MAPPING_FLAGS = BLOCK_FILE | BLOCK_SHARED | BLOCK_BREAK | BLOCK_NO_ACCESS };

static AddressRange field_range(Cursor *fields) {
  uint64_t start = field_number(fields);
  uint64_t bytes = field_number(fields);
  return (AddressRange){start, start + MIN(MIN(bytes, MAX_BLOCK_BYTES), UINT64_MAX - start)};
}

static void add_remainder(Run *run, ThreadState *thread, Block block, bool inherited, HeapId pool,
                          AddressRange range) {
  if (range.start >= range.end) return;
  block.address = range.start;
  block.size = range.end - range.start;
  block.flags |= BLOCK_REMAINDER;
  if (block.heap == HEAP_MMAP && !inherited) {
    run_allocate(run, thread, block, pool);
    return;
  }
  if (inherited) block.event = INHERITED_REMAINDER;
  if (block.heap == HEAP_MMAP) run->state.figures.inherited_bytes[ON_MMAP] += block.size;
  Block *added = live_add(run->live, block);
  if (pool) live_mark_backing(run->live, added, pool);
}

static void cut_mapping(Run *run, ThreadState *thread, Block *block, AddressRange range,
                        StackId stack) {
  Block was = *block;
  bool inherited = live_is_inherited(run->live, block);
  HeapId pool = live_backed_pool(run->live, block);
  uint64_t end = was.address + was.size;
  uint64_t kept = was.size - (MIN(end, range.end) - MAX(was.address, range.start));
  run->last_unmapped_flags = was.flags;
  if (block_is_arena(block))
    run_note(run, (Note){.kind = NOTE_ARENA_GONE, .thread = thread->utid, .block = block});
  if (was.heap == NO_HEAP)
    live_remove(run->live, block);
  else
    run_release(run, thread, block,
                (Release){kept, stack, .kind = kept ? RELEASE_SPLIT : RELEASE_FREE});
  add_remainder(run, thread, was, inherited, pool, (AddressRange){was.address, range.start});
  add_remainder(run, thread, was, inherited, pool, (AddressRange){range.end, end});
}

/* Returns whether anything was there. */
static bool unmap(Run *run, ThreadState *thread, AddressRange range, StackId stack) {
  bool found = false;
  for (Block *block; (block = live_first_mapping(run->live, range.start, range.end)); found = true)
    cut_mapping(run, thread, block, range, stack);
  return found;
}

static uint8_t mapping_flags(uint64_t protection, uint64_t flags) {
  return (protection == PROT_NONE ? BLOCK_NO_ACCESS : 0) | (flags & MAPPED_FILE ? BLOCK_FILE : 0) |
         (flags & MAPPED_SHARED ? BLOCK_SHARED : 0) | (flags & MAPPED_BREAK ? BLOCK_BREAK : 0) |
         (flags & MAPPED_BY_GO ? BLOCK_GO_HEAP : 0) | (flags & MAPPED_ARENA ? BLOCK_ARENA : 0);
}

static BinId bin_of(Run *run, const LaneState *lane, StackId stack, HeapId heap,
                    CategoryId category) {
  return bins_find(&run->live->bins,
                   (Bin){stack, run_thread(run, lane->thread)->utid, heap, category, 0});
}

static void apply_map(Run *run, const LaneState *lane, StackId stack, Cursor *fields) {
  ThreadState *thread = run_thread(run, lane->thread);
  AddressRange range = field_range(fields);
  uint64_t protection = field_number(fields);
  uint64_t flags = field_number(fields);
  Block block = {.address = range.start,
                 .size = range.end - range.start,
                 .flags = flags & MAPPED_AGAIN ? run->last_unmapped_flags & MAPPING_FLAGS
                                               : mapping_flags(protection, flags)};
  if (!block.size) return;
  unmap(run, thread, range, NO_STACK);
  if (flags & MAPPED_BY_ALLOCATOR) {
    block.bin = bin_of(run, lane, NO_STACK, NO_HEAP, NO_CATEGORY);
    block.event = run->state.figures.now.position + 1;
    block.time = run->state.figures.now.time;
    live_add(run->live, block);
    return;
  }
  block.heap = HEAP_MMAP;
  block.bin = bin_of(run, lane, stack, HEAP_MMAP, lane->category);
  block.mapping_label = thread->label;
  run_allocate(run, thread, block, NO_HEAP);
}

static void apply_unmap(Run *run, const LaneState *lane, StackId stack, Cursor *fields) {
  run->last_unmapped_flags = 0;
  if (!unmap(run, run_thread(run, lane->thread), field_range(fields), stack))
    run->state.figures.stats[STAT_UNKNOWN_UNMAPS]++;
}

static Block *find(Run *run, HeapId heap, uint64_t address) {
  return (Block *)live_find(run->live, heap, address);
}

static void apply_unmap_segment(Run *run, const LaneState *lane, StackId stack, Cursor *fields) {
  Block *block = find(run, HEAP_MMAP, field_number(fields));
  if (block)
    cut_mapping(run, run_thread(run, lane->thread), block,
                (AddressRange){block->address, block->address + block->size}, stack);
  else
    run->state.figures.stats[STAT_UNKNOWN_UNMAPS]++;
}

static void await_returns(Run *run, uint64_t address, int64_t more) {
  number_map_set(run->awaited_returns, address,
                 number_map_get(run->awaited_returns, address) + more);
}

/* Both ends of a stack are recorded after the fact, so a return can come before its taking, or
 * after the next one at that address. The first leaves a count below 0. A forked child reuses the
 * stacks of its parent's other threads with no return. */
static void take_stack(Run *run, const LaneState *lane, StackId stack, Cursor *fields) {
  ThreadState *thread = run_thread(run, lane->thread);
  AddressRange range = field_range(fields);
  if (range.start == range.end || number_map_get(run->awaited_returns, range.start) < 0) {
    await_returns(run, range.start, 1);
    return;
  }
  Block *earlier = find(run, HEAP_STACKS, range.start);
  if (earlier) {
    await_returns(run, range.start, !live_is_inherited(run->live, earlier));
    run_release(run, thread, earlier, (Release){.kind = RELEASE_FREE});
  }
  run_allocate(run, thread,
               (Block){.address = range.start,
                       .size = range.end - range.start,
                       .flags = intent_flags(thread),
                       .heap = HEAP_STACKS,
                       .bin = bin_of(run, lane, stack, HEAP_STACKS, lane->category)},
               NO_HEAP);
}

static void return_stack(Run *run, const LaneState *lane, StackId stack, Cursor *fields) {
  uint64_t address = field_number(fields);
  Block *block = find(run, HEAP_STACKS, address);
  if (block && number_map_get(run->awaited_returns, address) <= 0)
    run_release(run, run_thread(run, lane->thread), block,
                (Release){.stack = stack, .kind = RELEASE_FREE});
  else
    await_returns(run, address, -1);
}

static void pool_allocate(Run *run, const LaneState *lane, HeapId heap, StackId stack,
                          Cursor *fields) {
  ThreadState *thread = run_thread(run, lane->thread);
  uint64_t address = field_number(fields);
  uint64_t size = field_number(fields);
  Block *earlier = find(run, heap, address);
  if (earlier) {
    run->state.figures.stats[STAT_POOL_OVERLAPS]++;
    run_release(run, thread, earlier, (Release){.kind = RELEASE_OVERLAP});
  }
  CategoryId category = lane->category ?: analysis_heap(run->state.analysis, heap)->category;
  BinId bin = bin_of(run, lane, stack, heap, category);
  run_allocate(
      run, thread,
      (Block){.address = address, .size = MIN(size, MAX_BLOCK_BYTES), .heap = heap, .bin = bin},
      NO_HEAP);
}

static void pool_free(Run *run, ThreadState *thread, HeapId heap, StackId stack, Cursor *fields) {
  Block *block = find(run, heap, field_number(fields));
  if (block)
    run_release(run, thread, block, (Release){.stack = stack, .kind = RELEASE_FREE});
  else
    run->state.figures
        .stats[run->state.figures.traits & HAS_BLIND_SPOT ? STAT_UNRECORDED_FREES
                                                          : STAT_POOL_UNMATCHED_FREES]++;
}

static void pool_reset(Run *run, ThreadState *thread, HeapId heap, StackId stack) {
  g_autoptr(GArray) slots = live_pool_slots(run->live, heap);
  for (guint i = 0; i < slots->len; i++)
    run_release(run, thread, live_block(run->live, g_array_index(slots, uint32_t, i)),
                (Release){.stack = stack, .kind = RELEASE_FREE});
}

/* The parent heap comes first: the first block of a pool has the address of the pool's backing. */
static void pool_backing(Run *run, ThreadState *thread, HeapId heap, Cursor *fields) {
  uint64_t address = field_number(fields);
  HeapId parent = analysis_heap(run->state.analysis, heap)->parent;
  Block *block = (parent ? find(run, parent, address) : NULL) ?: find(run, HEAP_MALLOC, address) ?: find(run, HEAP_MMAP, address);
  if (!block || block->heap == NO_HEAP) {
    run->state.figures.stats[STAT_UNKNOWN_BACKING] += !process_sampled(run->process);
    return;
  }
  run_mark_backing(run, thread, block, heap);
  run_note(run, (Note){.kind = NOTE_BACKING, .thread = thread->utid, .block = block});
}

static void apply_pool_record(Run *run, const LaneState *lane, const Event *event,
                              const BatchRecord *general) {
  Cursor fields = general->record.payload;
  HeapId heap = run_heap(run, field_number(&fields));
  if (!heap) return;
  ThreadState *thread = run_thread(run, lane->thread);
  switch (general->record.type) {
  case RECORD_POOL_ALLOCATE: pool_allocate(run, lane, heap, event->stack, &fields); break;
  case RECORD_POOL_FREE: pool_free(run, thread, heap, general->free_stack, &fields); break;
  case RECORD_POOL_RESET: pool_reset(run, thread, heap, general->free_stack); break;
  default: pool_backing(run, thread, heap, &fields);
  }
}

bool run_apply_heap_record(Run *run, LaneState *lane, const Event *event,
                           const BatchRecord *general) {
  Cursor fields = general->record.payload;
  switch (general->record.type) {
  case RECORD_MAP: apply_map(run, lane, event->stack, &fields); return true;
  case RECORD_UNMAP: apply_unmap(run, lane, general->free_stack, &fields); return true;
  case RECORD_UNMAP_SEGMENT:
    apply_unmap_segment(run, lane, general->free_stack, &fields);
    return true;
  case RECORD_STACK_TAKE: take_stack(run, lane, event->stack, &fields); return true;
  case RECORD_STACK_RETURN: return_stack(run, lane, general->free_stack, &fields); return true;
  case RECORD_POOL_ALLOCATE:
  case RECORD_POOL_FREE:
  case RECORD_POOL_RESET:
  case RECORD_POOL_BACKING: apply_pool_record(run, lane, event, general); return true;
  default: return false;
  }
}
