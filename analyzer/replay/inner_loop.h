/* Allocations and releases: the replay's inner loop.
 *
 * It is compiled twice. Once it tells every observer, and once it has the callbacks of the index's
 * books built in, since calling those takes more instructions than they do. */
#ifndef HEAPLEDGER_REPLAY_INNER_LOOP_H
#define HEAPLEDGER_REPLAY_INNER_LOOP_H

#include "common/os/compiler.h"
#include "replay/run.h"

/* What the loop knows of a block anyway, so that a constant stays one. */
typedef struct {
  HeapKind kind;
  Amount amount;
  Utid thread; /* That allocates or releases it. */
} Move;

static inline Move move_of(const ProcessState *state, const Block *block, Utid thread) {
  return (Move){heap_kind(block->heap), block_amount(state->process, block), thread};
}

/* As in Observer. */
typedef void (*OnAllocate)(void *self, const ProcessState *state, const Block *block, Move move,
                           LabelId label);
typedef void (*OnRelease)(void *self, const ProcessState *state, const Block *block, Move move,
                          Release release);

/* ---- What is rare, in run_blocks.c ---- */
void run_apply_odd_malloc(Run *run, LaneState *lane, const Event *event);
void run_apply_odd_free(Run *run, LaneState *lane, const Event *event);

/* Returns the allocation's event. */
ALWAYS_INLINE uint64_t number_allocation(Figures *figures, ThreadState *thread, bool is_remainder) {
  uint64_t event = thread->last_event = ++figures->now.position;
  if (!is_remainder) thread->last_allocation = event;
  return event;
}

ALWAYS_INLINE void count_allocation(Figures *figures, Move move, bool is_remainder) {
  Totals *totals = &figures->totals[move.kind];
  if (!is_remainder) amount_add(&totals->allocated, move.amount);
  amount_add(&totals->live, move.amount);
  if (G_UNLIKELY(totals->live.bytes > totals->peak.amount.bytes))
    totals->peak = (Peak){totals->live, figures->now};
}

/* Of one of the process's own blocks. Returns `release`, filled in. */
ALWAYS_INLINE Release count_release(Figures *figures, ThreadState *thread, const Block *block,
                                    Move move, Release release) {
  release.thread = move.thread;
  release.temporary = release.kind == RELEASE_FREE && thread->last_allocation == block->event;
  thread->last_event = ++figures->now.position;
  Totals *totals = &figures->totals[move.kind];
  amount_subtract(&totals->live, move.amount);
  if (release.kind == RELEASE_FREE) totals->frees += move.amount.blocks;
  totals->temporary += release.temporary * move.amount.blocks;
  return release;
}

ALWAYS_INLINE void describe_malloc(Block *block, Run *run, const LaneState *lane,
                                   const ThreadState *thread, const Event *event, uint64_t number) {
  HeapId heap = event->is_object ? HEAP_PYMALLOC : HEAP_MALLOC;
  BinId bin =
      bins_find(&run->live->bins, (Bin){event->stack, thread->utid, heap, lane->category, 0});
  uint64_t flags = intent_flags(thread) | (event->is_object ? BLOCK_OBJECT : 0);
  block_set_words(block, MIN(event->size, MAX_BLOCK_BYTES), flags, number, HEAP_MALLOC);
  block->address = event->address;
  block->time = run->state.figures.now.time;
  block->bin = bin;
  block->next = 0;
}

ALWAYS_INLINE void apply_malloc(Run *run, LaneState *lane, const Event *event, void *self,
                                OnAllocate tell) {
  Live *live = run->live;
  uint32_t *link = live_link(live, HEAP_MALLOC, event->address);
  if (G_UNLIKELY(*link || lane->alignment_log2 || !lane->thread || !live_has_room(live)))
    return run_apply_odd_malloc(run, lane, event);
  ThreadState *thread = run_thread(run, lane->thread);
  Block *block = live_add_linked(live, link);
  describe_malloc(block, run, lane, thread, event,
                  number_allocation(&run->state.figures, thread, false));
  Move move = {ON_MALLOC, block_amount(run->process, block), thread->utid};
  count_allocation(&run->state.figures, move, false);
  tell(self, &run->state, block, move, thread->label);
}

ALWAYS_INLINE void apply_free(Run *run, LaneState *lane, const Event *event, void *self,
                              OnRelease tell) {
  Live *live = run->live;
  uint32_t *link = live_link(live, HEAP_MALLOC, event->address);
  if (G_UNLIKELY(*link < live->level.first_own || !lane->thread))
    return run_apply_odd_free(run, lane, event);
  ThreadState *thread = run_thread(run, lane->thread);
  const Block *block = live_block(live, *link);
  Move move = {ON_MALLOC, block_amount(run->process, block), thread->utid};
  tell(self, &run->state, block, move,
       count_release(&run->state.figures, thread, block, move,
                     (Release){.stack = event->stack, .kind = RELEASE_FREE}));
  live_remove_linked(live, link);
}

enum { EVENTS_AHEAD = 12 };

/* A bucket first, and by the time that it has come, the block that it leads to. */
ALWAYS_INLINE void prefetch_for(const Live *live, const Event *event) {
  __builtin_prefetch(live_bucket(live, event[2 * EVENTS_AHEAD].address));
  live_prefetch(live, *live_bucket(live, event[EVENTS_AHEAD].address));
  live_prefetch_free_slot(live);
}

/* The rare events go to the observers in the usual way. */
ALWAYS_INLINE void apply_batch(Run *run, const Batch *batch, void *self, OnAllocate on_allocate,
                               OnRelease on_release) {
  const Event *end = batch->events + batch->count;
  bool looks_ahead = live_is_large(run->live) && batch->count > 2 * EVENTS_AHEAD;
  const Event *prefetched_end = looks_ahead ? end - 2 * EVENTS_AHEAD : batch->events;
  for (const Event *event = batch->events; event < end; event++) {
    if (event < prefetched_end) prefetch_for(run->live, event);
    LaneState *lane = &run->lanes[event->lane];
    run->state.figures.now.step++;
    if (event->kind == EVENT_ALLOCATE)
      apply_malloc(run, lane, event, self, on_allocate);
    else if (G_LIKELY(event->kind == EVENT_FREE))
      apply_free(run, lane, event, self, on_release);
    else if (event->kind == EVENT_TIME)
      run_advance_time(run, event->address);
    else
      run_apply_record(run, lane, event, &batch->records[event->address]);
  }
}

#endif
