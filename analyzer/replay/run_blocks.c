/* Allocations and releases: the replay's inner loop. */
#include "replay/run.h"

#define HOT static inline __attribute__((always_inline))

enum { PREFETCH_DISTANCE = 12 };

HOT bool is_told(const Run *run, const Observer *observer, const Block *block) {
  return G_LIKELY(!observer->filtered) || state_selects(&run->state, block);
}

HOT void count_allocation(Figures *figures, const Block *block, HeapKind kind, Amount amount) {
  Totals *totals = &figures->totals[kind];
  amount_add(&totals->live, amount);
  if (!(block->flags & BLOCK_REMAINDER)) amount_add(&totals->allocated, amount);
  if (G_UNLIKELY(totals->live.bytes > totals->peak.amount.bytes))
    totals->peak = (Peak){totals->live, figures->now};
}

HOT void allocate(Run *run, ThreadState *thread, Block added, HeapId backed_pool) {
  Figures *figures = &run->state.figures;
  added.event = thread->last_event = ++figures->now.position;
  added.time = figures->now.time;
  if (!(added.flags & BLOCK_REMAINDER)) thread->last_allocation = figures->now.position;
  LabelId label = added.heap == HEAP_MMAP ? added.mapping_label : thread->label;
  Block *block = live_add(run->live, added);
  if (backed_pool) live_mark_backing(run->live, block, backed_pool);
  count_allocation(figures, &added, heap_kind(added.heap), block_amount(run->process, block));
  FOR_EACH_OBSERVER(observer, run, allocate)
    if (is_told(run, observer, block))
      observer->allocate(observer->self, &run->state, block, label);
}

void run_allocate(Run *run, ThreadState *thread, Block block, HeapId backed_pool) {
  allocate(run, thread, block, backed_pool);
}

/* Tells of the release of one of the process's own blocks, which is still in the table. */
HOT void announce_release(Run *run, ThreadState *thread, const Block *block, HeapKind kind,
                          Release *release) {
  Figures *figures = &run->state.figures;
  thread->last_event = ++figures->now.position;
  release->thread = thread->utid;
  release->temporary = release->kind == RELEASE_FREE && thread->last_allocation == block->event;
  Amount amount = block_amount(run->process, block);
  Totals *totals = &figures->totals[kind];
  amount_subtract(&totals->live, amount);
  if (release->kind == RELEASE_FREE) totals->frees += amount.blocks;
  totals->temporary += release->temporary * amount.blocks;
  FOR_EACH_OBSERVER(observer, run, release)
    if (is_told(run, observer, block))
      observer->release(observer->self, &run->state, block, release);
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
    announce_release(run, thread, block, heap_kind(block->heap), &release);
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

HOT void apply_malloc(Run *run, LaneState *lane, const Event *event) {
  Live *live = run->live;
  ThreadState *thread = run_thread(run, lane->thread);
  uint32_t earlier = *live_link(live, HEAP_MALLOC, event->address);
  if (G_UNLIKELY(earlier)) release_overlapped(run, thread, live_block(live, earlier));
  BinId bin = bins_find(&live->bins,
                        (Bin){event->stack, thread->utid,
                              event->is_object ? HEAP_PYMALLOC : HEAP_MALLOC, lane->category, 0});
  Block block = {.address = event->address,
                 .size = MIN(event->size, MAX_BLOCK_BYTES),
                 .flags = intent_flags(thread) | (event->is_object ? BLOCK_OBJECT : 0),
                 .heap = HEAP_MALLOC,
                 .bin = bin};
  if (G_LIKELY(!lane->alignment_log2)) {
    allocate(run, thread, block, NO_HEAP);
    return;
  }
  block.alignment_log2 = lane->alignment_log2;
  lane->alignment_log2 = 0;
  run_allocate(run, thread, block, NO_HEAP);
}

HOT void apply_free(Run *run, const LaneState *lane, const Event *event) {
  Live *live = run->live;
  Figures *figures = &run->state.figures;
  ThreadState *thread = run_thread(run, lane->thread);
  uint32_t *link = live_link(live, HEAP_MALLOC, event->address);
  if (G_LIKELY(*link >= live->level.first_own)) {
    announce_release(run, thread, live_block(live, *link), ON_MALLOC,
                     &(Release){.stack = event->stack, .kind = RELEASE_FREE});
    live_remove_linked(live, link);
  } else if (*link) {
    run_release(run, thread, live_block(live, *link),
                (Release){.stack = event->stack, .kind = RELEASE_FREE});
  } else {
    figures
        ->stats[figures->traits & HAS_BLIND_SPOT ? STAT_UNRECORDED_FREES : STAT_UNMATCHED_FREES]++;
  }
}

/* A bucket first, and by the time that it has come, the block that it leads to. */
HOT void prefetch(const Live *live, const Event *event) {
  __builtin_prefetch(live_bucket(live, event[2 * PREFETCH_DISTANCE].address));
  live_prefetch(live, *live_bucket(live, event[PREFETCH_DISTANCE].address));
}

void run_apply_batch(Run *run, const Batch *batch) {
  const Event *end = batch->events + batch->count;
  for (const Event *event = batch->events; event < end; event++) {
    if (event + 2 * PREFETCH_DISTANCE < end) prefetch(run->live, event);
    LaneState *lane = &run->lanes[event->lane];
    run->state.figures.now.step++;
    if (G_UNLIKELY(!lane->thread) && event->kind <= EVENT_FREE)
      lane->thread = run_start_thread(run, 0, "");
    if (event->kind == EVENT_ALLOCATE)
      apply_malloc(run, lane, event);
    else if (G_LIKELY(event->kind == EVENT_FREE))
      apply_free(run, lane, event);
    else if (event->kind == EVENT_TIME)
      run_advance_time(run, event->address);
    else
      run_apply_record(run, lane, event, &batch->records[event->address]);
  }
}
