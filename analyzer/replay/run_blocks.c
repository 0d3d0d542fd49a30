/* Allocations and releases: the replay's inner loop. */
#include "replay/run.h"

#define HOT static inline __attribute__((always_inline))

enum { PREFETCH_DISTANCE = 12 };

static bool belongs(const Observer *observer, unsigned audience) {
  if (observer->ignores_malloc && audience & FOR_MALLOC) return false;
  return audience & (observer->unfiltered ? FOR_UNFILTERED : FOR_SELECTED);
}

void run_gather_audiences(Run *run) {
  for (unsigned i = 0; i < AUDIENCES; i++) {
    struct AllocateCall *allocate = g_new0(struct AllocateCall, run->watcher_count + 1);
    struct ReleaseCall *release = g_new0(struct ReleaseCall, run->watcher_count + 1);
    run->audiences[i] = (Audience){allocate, release};
    for (const Watcher *watcher = run->watchers; watcher < run->watchers + run->watcher_count;
         watcher++) {
      const Observer *observer = watcher->observer;
      if (!belongs(observer, i)) continue;
      if (observer->allocate)
        *allocate++ = (struct AllocateCall){observer->allocate, watcher->state};
      if (observer->release) *release++ = (struct ReleaseCall){observer->release, watcher->state};
    }
  }
}

void run_free_audiences(Run *run) {
  for (unsigned i = 0; i < AUDIENCES; i++) {
    g_free(run->audiences[i].allocates);
    g_free(run->audiences[i].releases);
  }
}

HOT const Audience *audience_of(const Run *run, const Block *block, bool selected,
                                bool unfiltered) {
  return &run->audiences[selected * FOR_SELECTED | unfiltered * FOR_UNFILTERED |
                         (block->heap == HEAP_MALLOC) * FOR_MALLOC];
}

/* Unrolled, each of the first few observers has a call instruction that only ever goes to it. */
#define TELL(calls, ...)                                                                           \
  _Pragma("GCC unroll 4") for (__typeof__(*(calls)) *call = (calls); call->function; call++)       \
      call->function(call->state, __VA_ARGS__)

HOT Totals *totals_of_heap(Process *process, HeapId heap) {
  if (G_LIKELY(heap == HEAP_MALLOC)) return &process->malloc_totals;
  return heap == HEAP_MMAP ? &process->mmap_totals : &process->pool_totals;
}

HOT void count_allocation(Totals *totals, const Block *block, Amount amount) {
  amount_add(&totals->live, amount);
  if (!(block->flags & BLOCK_REMAINDER)) amount_add(&totals->allocated, amount);
}

HOT void raise_peak(Totals *totals, const Process *process) {
  if (G_LIKELY(totals->live.bytes <= totals->peak.bytes)) return;
  totals->peak = totals->live;
  totals->peak_position = process->position;
  totals->peak_time = process->time;
}

HOT void count_release(Totals *totals, const Release *release, Amount amount) {
  amount_subtract(&totals->live, amount);
  if (release->kind == RELEASE_FREE) totals->frees += amount.blocks;
  totals->temporary += release->temporary * amount.blocks;
}

HOT void finish_event(Run *run) {
  if (G_UNLIKELY(run->process->position >= run->next_position))
    run_reach(run, MOMENT_POSITION, run->process->position, NULL);
}

HOT bool is_selected(const Run *run, const Block *block) {
  if (G_LIKELY(run->default_filter)) return block->heap == HEAP_MALLOC;
  return !run->unfiltered && filter_selects(run->analysis->filter, block);
}

HOT Block *allocate(Run *run, Thread *thread, Block added) {
  Process *process = run->process;
  added.event = thread->last_event = ++process->position;
  added.time = process->time;
  if (!(added.flags & BLOCK_REMAINDER)) {
    added.thread = thread->utid;
    added.label = thread->label;
    thread->last_allocation = added.event;
  }
  Block *block = live_add(run->live, added);
  bool selected = is_selected(run, block);
  if (selected) block->flags |= BLOCK_SELECTED;

  Amount amount = block_amount(process, block);
  Totals *heap_totals = totals_of_heap(process, added.heap);
  count_allocation(heap_totals, block, amount);
  if (selected) count_allocation(&process->totals, block, amount);
  TELL(audience_of(run, block, selected, true)->allocates, process, block);
  raise_peak(heap_totals, process);
  raise_peak(&process->totals, process);
  finish_event(run);
  return block;
}

Block *run_allocate(Run *run, Thread *thread, Block block) { return allocate(run, thread, block); }

/* Tells of the release of one of the process's own blocks, which is still in the table. */
HOT void announce_release(Run *run, Thread *thread, const Block *block, ReleaseKind kind,
                          StackId stack) {
  Process *process = run->process;
  Release release = {.event = thread->last_event = ++process->position,
                     .time = process->time,
                     .kept_bytes = kind == RELEASE_SPLIT ? run->kept_bytes : 0,
                     .stack = stack,
                     .thread = thread->utid,
                     .kind = kind,
                     .temporary = kind == RELEASE_FREE && thread->last_allocation == block->event};
  bool selected = block->flags & BLOCK_SELECTED;
  bool gone = kind != RELEASE_BACKING;
  Amount amount = block_amount(process, block);
  if (gone) count_release(totals_of_heap(process, block->heap), &release, amount);
  if (selected) count_release(&process->totals, &release, amount);
  TELL(audience_of(run, block, selected, gone)->releases, process, block, &release);
}

static void announce_inherited_release(Run *run, Thread *thread, const Block *block) {
  Process *process = run->process;
  thread->last_event = ++process->position;
  uint64_t bytes = block_amount(process, block).bytes;
  if (block->heap == HEAP_MALLOC) process->inherited_malloc_bytes -= bytes;
  if (block->heap == HEAP_MMAP) process->inherited_mmap_bytes -= bytes;
  process->stats[STAT_INHERITED_FREES]++;
  for (const Watcher *watcher = run->watchers; watcher < run->watchers + run->watcher_count;
       watcher++)
    if (watcher->observer->release_inherited)
      watcher->observer->release_inherited(watcher->state, process, block);
}

void run_release(Run *run, Thread *thread, Block *block, ReleaseKind kind, StackId stack) {
  if (live_is_inherited(run->live, block))
    announce_inherited_release(run, thread, block);
  else
    announce_release(run, thread, block, kind, stack);
  live_remove(run->live, block);
  finish_event(run);
}

/* It takes an event number whatever the filter, so that positions do not depend on that. */
void run_mark_backing(Run *run, Thread *thread, Block *block, HeapId pool) {
  if (live_is_inherited(run->live, block) || block->flags & BLOCK_BACKING) return;
  block->flags |= BLOCK_BACKING;
  if (block->flags & BLOCK_SELECTED && filter_selects_heap(run->analysis->filter, pool)) {
    announce_release(run, thread, block, RELEASE_BACKING, NO_STACK);
    block->flags &= ~BLOCK_SELECTED;
  } else {
    run->process->position++;
  }
  finish_event(run);
}

/* A realloc is recorded after the real call, and another thread's fork or the image's end can come
 * between the two. The old block is then free memory, with no record of that. */
static bool may_have_moved(const Run *run, const Block *block) {
  return (run->forked_among_threads && live_is_inherited(run->live, block)) ||
         image_was_moving(run->process->image, block->address);
}

HOT void apply_malloc(Run *run, LaneState *lane, const Event *event) {
  uint32_t earlier = *live_link(run->live, HEAP_MALLOC, event->address);
  if (G_UNLIKELY(earlier)) {
    Block *block = live_block(run->live, earlier);
    run->process->stats[STAT_OVERLAPS] += !may_have_moved(run, block);
    run_release(run, lane->thread, block, RELEASE_OVERLAP, NO_STACK);
  }
  allocate(run, lane->thread,
           (Block){.address = event->address,
                   .size = MIN(event->size, MAX_BLOCK_BYTES),
                   .stack = event->stack,
                   .heap = HEAP_MALLOC,
                   .declared_category = lane->category,
                   .alignment_log2 = lane->alignment_log2});
  lane->alignment_log2 = 0;
}

HOT void apply_free(Run *run, const LaneState *lane, const Event *event) {
  Live *live = run->live;
  uint32_t *link = live_link(live, HEAP_MALLOC, event->address);
  if (G_LIKELY(*link >= live->level.first_own)) {
    announce_release(run, lane->thread, live_block(live, *link), RELEASE_FREE, event->stack);
    live_remove_linked(live, link);
    finish_event(run);
  } else if (*link) {
    run_release(run, lane->thread, live_block(live, *link), RELEASE_FREE, event->stack);
  } else {
    run->process->stats[run->has_blind_spot ? STAT_UNRECORDED_FREES : STAT_UNMATCHED_FREES]++;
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
