/* A process that was already running has blocks that no event tells of, and may call the allocator
 * through pointers that lead past the hooks. So each scan's walk of the heap has the last word. */
#include "replay/run.h"

#include "base/radix_sort.h"
#include "common/format/glibc.h"
#include "common/format/scan.h"
#include "read/scan_chunks.h"
#include "read/scan_layout.h"

typedef struct {
  Run *run;
  Vector is_confirmed; /* bool, by slot */
  bool has_strangers;
  ThreadState *finder;
  BinId bin; /* Of the blocks that are adopted, or 0 before the first. */
} Comparison;

/* A chunk is larger than its request by less than a smallest chunk and its rounding. */
static bool fits(const Block *block, UsedChunk chunk) {
  uint64_t slack = GLIBC_SMALLEST_CHUNK + GLIBC_ALIGNMENT;
  if (block_was_found(block)) return block->size == chunk.usable_bytes;
  return block->size <= chunk.usable_bytes &&
         (chunk.is_mapped || chunk.usable_bytes - block->size < slack);
}

static void confirm(void *self, UsedChunk chunk) {
  Comparison *comparison = self;
  const Live *live = comparison->run->live;
  const Block *block = live_find(live, HEAP_MALLOC, chunk.address);
  if (block && fits(block, chunk))
    *VECTOR_AT(&comparison->is_confirmed, bool, live_slot(live, block)) = true;
  else
    comparison->has_strangers = true;
}

/* What no thread is known to have done is put down to one with no tid. */
static ThreadState *finder_of(Comparison *comparison) {
  Run *run = comparison->run;
  if (comparison->finder) return comparison->finder;
  uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(run->thread_by_tid, GUINT_TO_POINTER(0)));
  return comparison->finder = run_thread(run, known ?: run_start_thread(run, 0, ""));
}

/* In order of address, since that of the slots depends on where the replay began. */
static void release_unconfirmed(Comparison *comparison) {
  Run *run = comparison->run;
  g_auto(Vector) gone = {0};
  size_t count = 0;
  LiveIterator blocks = live_blocks(run->live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));) {
    uint32_t slot = live_slot(run->live, block);
    if (block->heap == HEAP_MALLOC && !block_is_object(block) &&
        !*VECTOR_AT(&comparison->is_confirmed, bool, slot))
      *VECTOR_AT(&gone, Keyed, count++) = (Keyed){block->address, slot};
  }
  Keyed *sorted = gone.items;
  radix_sort_in_place(sorted, count);
  for (size_t i = 0; i < count; i++)
    run_release_bypassed(run, finder_of(comparison), live_block(run->live, sorted[i].value));
}

static StackId stack_named(const Run *run, const char *name) {
  Code *code = run->state.analysis->code;
  PathStep step = {
      .frame = code_intern_named_frame(code, FRAME_IS_GAP, (SourceFrame){.function = name})};
  return stacks_intern(code->stacks, &step, 0, 1);
}

/* Once the old heap is known, a new stranger is not from before the recording. */
static StackId stack_of_strangers(const Run *run) {
  return run->state.figures.traits & OLD_HEAP_UNKNOWN ? NO_STACK
                                                      : stack_named(run, "[unrecorded call]");
}

static void adopt(void *self, UsedChunk chunk) {
  Comparison *comparison = self;
  Run *run = comparison->run;
  if (live_find(run->live, HEAP_MALLOC, chunk.address)) return;
  ThreadState *finder = finder_of(comparison);
  if (!comparison->bin)
    comparison->bin = bins_find(&run->live->bins, (Bin){stack_of_strangers(run), finder->utid,
                                                        HEAP_MALLOC, NO_CATEGORY, 0});
  run_allocate(run, finder,
               (Block){.address = chunk.address,
                       .size = chunk.usable_bytes,
                       .flags = BLOCK_REMAINDER,
                       .heap = HEAP_MALLOC,
                       .bin = comparison->bin},
               NO_HEAP);
}

/* Those of threads that have ended and were not joined. A later join could not name such a block,
 * so this is only for a process that has no events. */
static void adopt_stacks(Comparison *comparison, const ScanInfo *info) {
  Run *run = comparison->run;
  g_autoptr(ScanLayout) layout = scan_layout_read(run->process->image, info);
  for (guint i = 0; layout && i < layout->stacks->len; i++) {
    const ScanStack *stack = &g_array_index(layout->stacks, ScanStack, i);
    if (stack->use != STACK_IDLE || !stack->has_exited ||
        live_find(run->live, HEAP_STACKS, stack->descriptor))
      continue;
    ThreadState *finder = finder_of(comparison);
    Bin bin = {stack_named(run, "[thread that was never joined]"), finder->utid, HEAP_STACKS,
               NO_CATEGORY, 0};
    run_allocate(run, finder,
                 (Block){.address = stack->descriptor,
                         .size = stack->range.end - stack->descriptor,
                         .flags = BLOCK_REMAINDER,
                         .heap = HEAP_STACKS,
                         .bin = bins_find(&run->live->bins, bin)},
                 NO_HEAP);
  }
}

void run_release_bypassed(Run *run, ThreadState *thread, Block *block) {
  run->state.figures.stats[STAT_BYPASSED_FREES]++;
  run_release(run, thread, block, (Release){.kind = RELEASE_OVERLAP});
}

/* A sample stands for the blocks that were not recorded, so those must not be added to it. */
void run_follow_heap_walk(Run *run, const ScanInfo *info) {
  Figures *figures = &run->state.figures;
  if (!(figures->traits & JOINED_LATE) || process_sampled(run->process)) return;
  Comparison comparison = {.run = run};
  live_need_chains(run->live);
  bool is_whole = scan_chunks_visit(run->process->image, info, confirm, &comparison);
  if (is_whole) release_unconfirmed(&comparison);
  if (comparison.has_strangers && (is_whole || figures->traits & OLD_HEAP_UNKNOWN))
    scan_chunks_visit(run->process->image, info, adopt, &comparison);
  if (is_whole && process_only_scanned(run->process)) adopt_stacks(&comparison, info);
  vector_clear(&comparison.is_confirmed);
  figures->traits &= ~MATCHES_LAST_SCAN;
  if (is_whole) figures->traits = (figures->traits & ~OLD_HEAP_UNKNOWN) | MATCHES_LAST_SCAN;
}
