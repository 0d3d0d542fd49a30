/* Allocations and releases of every kind, for any observers. */
#include "replay/inner_loop.h"

ALWAYS_INLINE bool is_told(const Run *run, const Observer *observer, const Block *block) {
  return G_LIKELY(!observer->filtered) || state_selects(&run->state, block);
}

ALWAYS_INLINE void tell_of_allocation(void *self, const ProcessState *state, const Block *block,
                                      Move move G_GNUC_UNUSED, LabelId label) {
  const Run *run = self;
  FOR_EACH_OBSERVER(observer, run, allocate)
    if (is_told(run, observer, block)) observer->allocate(observer->self, state, block, label);
}

ALWAYS_INLINE void tell_of_release(void *self, const ProcessState *state, const Block *block,
                                   Move move G_GNUC_UNUSED, Release release) {
  const Run *run = self;
  FOR_EACH_OBSERVER(observer, run, release)
    if (is_told(run, observer, block)) observer->release(observer->self, state, block, &release);
}

void run_allocate(Run *run, ThreadState *thread, Block added, HeapId backed_pool) {
  LabelId label = added.heap == HEAP_MMAP ? added.mapping_label : thread->label;
  added.event = number_allocation(&run->state.figures, thread, added.flags & BLOCK_REMAINDER);
  added.time = run->state.figures.now.time;
  Block *block = live_add(run->live, added);
  if (backed_pool) live_mark_backing(run->live, block, backed_pool);
  Move move = move_of(&run->state, block, thread->utid);
  count_allocation(&run->state.figures, move, block->flags & BLOCK_REMAINDER);
  tell_of_allocation(run, &run->state, block, move, label);
}

/* Tells of the release of one of the process's own blocks, which is still in the table. */
static void announce_release(Run *run, ThreadState *thread, const Block *block, Release release) {
  Move move = move_of(&run->state, block, thread->utid);
  tell_of_release(run, &run->state, block, move,
                  count_release(&run->state.figures, thread, block, move, release));
}

static void announce_inherited_release(Run *run, ThreadState *thread, const Block *block) {
  Figures *figures = &run->state.figures;
  thread->last_event = ++figures->now.position;
  figures->inherited_bytes[heap_kind(block->heap)] -= block_amount(run->process, block).bytes;
  figures->stats[STAT_INHERITED_FREES]++;
  FOR_EACH_OBSERVER(observer, run, release_inherited)
    observer->release_inherited(observer->self, &run->state, block);
}

void run_release(Run *run, ThreadState *thread, Block *block, Release release) {
  if (live_is_inherited(run->live, block))
    announce_inherited_release(run, thread, block);
  else
    announce_release(run, thread, block, release);
  live_remove(run->live, block);
}

/* It takes an event number whatever the filter, so that positions do not depend on that. */
void run_mark_backing(Run *run, ThreadState *thread, Block *block, HeapId pool) {
  if (live_is_inherited(run->live, block) || block->flags & BLOCK_BACKING) return;
  run->state.figures.now.position++;
  if (block->heap >= HEAP_FIRST_DECLARED) run->state.figures.traits |= NESTS_POOLS;
  Release release = {.thread = thread->utid, .kind = RELEASE_BACKING};
  FOR_EACH_OBSERVER(observer, run, release)
    if (observer->filtered && state_selects(&run->state, block) &&
        filter_selects_heap(run->state.analysis->filter, pool))
      observer->release(observer->self, &run->state, block, &release);
  live_mark_backing(run->live, block, pool);
}

/* A realloc is recorded after the real call, and another thread's fork or the image's end can come
 * between the two. The old block is then free memory, with no record of that. */
static bool may_have_moved(const Run *run, const Block *block) {
  return (run->forked_among_threads && live_is_inherited(run->live, block)) ||
         image_was_moving(run->process->image, block->address);
}

static void release_overlapped(Run *run, ThreadState *thread, Block *block) {
  if (run->state.figures.traits & JOINED_LATE) return run_release_bypassed(run, thread, block);
  run->state.figures.stats[STAT_OVERLAPS] += !may_have_moved(run, block);
  run_release(run, thread, block, (Release){.kind = RELEASE_OVERLAP});
}

static ThreadState *thread_of(Run *run, LaneState *lane) {
  if (!lane->thread) lane->thread = run_start_thread(run, 0, "");
  return run_thread(run, lane->thread);
}

void run_apply_odd_malloc(Run *run, LaneState *lane, const Event *event) {
  Live *live = run->live;
  ThreadState *thread = thread_of(run, lane);
  uint32_t earlier = *live_link(live, HEAP_MALLOC, event->address);
  if (earlier) release_overlapped(run, thread, live_block(live, earlier));
  Block block;
  describe_malloc(&block, run, lane, thread, event, 0);
  block.alignment_log2 = lane->alignment_log2;
  lane->alignment_log2 = 0;
  run_allocate(run, thread, block, NO_HEAP);
}

void run_apply_odd_free(Run *run, LaneState *lane, const Event *event) {
  Figures *figures = &run->state.figures;
  ThreadState *thread = thread_of(run, lane);
  uint32_t slot = *live_link(run->live, HEAP_MALLOC, event->address);
  Stat unknown = figures->traits & HAS_BLIND_SPOT ? STAT_UNRECORDED_FREES : STAT_UNMATCHED_FREES;
  if (slot)
    run_release(run, thread, live_block(run->live, slot),
                (Release){.stack = event->stack, .kind = RELEASE_FREE});
  else
    figures->stats[unknown]++;
}

/* NULL unless just one wants to know of blocks. */
static const Observer *only_observer_of_blocks(const Run *run) {
  const Observer *only = NULL;
  for (const Observer *next = run->observers; next < run->observers + run->observer_count; next++) {
    if (!next->allocate && !next->release) continue;
    if (only) return NULL;
    only = next;
  }
  return only;
}

void run_apply_batch(Run *run, const Batch *batch) {
  const Observer *only = only_observer_of_blocks(run);
  if (only && only->apply_batch)
    only->apply_batch(only->self, run, batch);
  else
    apply_batch(run, batch, run, tell_of_allocation, tell_of_release);
}
