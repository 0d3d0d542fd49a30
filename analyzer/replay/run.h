/* The replay of one process. Private to this folder, and to users of replay/inner_loop.h. */
#ifndef HEAPLEDGER_REPLAY_RUN_H
#define HEAPLEDGER_REPLAY_RUN_H

#include "base/pipeline.h"
#include "base/progress.h"
#include "read/events.h"
#include "replay/live_table.h"
#include "replay/replay.h"

/* What a stream's records have set for its later events. */
typedef struct {
  uint32_t thread; /* One more than its index in the state's threads, or 0. */
  CategoryId category;
  uint16_t alignment_log2;
} LaneState;

enum { MAX_OBSERVERS = 6 };

typedef struct Run Run;
struct Run {
  ProcessState state;
  Process *process;
  Run *outer;
  Live *live;
  LiveLevel parents_level;
  bool names_threads;
  bool can_go_on, is_given_up;
  uint32_t omissions; /* Omissions */

  Observer observers[MAX_OBSERVERS];
  size_t observer_count;

  /* From the definitions. */
  GArray *frames; /* FrameId, by the trace's numbers. */
  FrameMap frame_map;
  GHashTable *categories, *heaps;        /* Ids by the program's codes. */
  uint64_t definition_stats[STAT_COUNT]; /* Apart, since a resumed run reads them all again. */

  EventReader *reader;
  LaneState *lanes;
  GHashTable *thread_by_tid; /* As in LaneState. */
  bool forked_among_threads; /* An ancestor had other threads when it forked. */
  ThreadState forker;        /* The ancestor's thread that its first one continues, or zeros. */
  uint32_t last_unmapped_flags;
  GHashTable *awaited_returns; /* Of stacks that have no block. See take_stack(). */
};

struct Replay {
  Analysis *analysis;
  Run *run; /* The innermost. */
  Live *live;
  Pipeline *pipeline;
  Progress progress;
};

#define FOR_EACH_OBSERVER(observer, run, callback)                                                 \
  for (const Observer *observer = (run)->observers;                                                \
       observer < (run)->observers + (run)->observer_count; observer++)                            \
    if (observer->callback)

static inline ThreadState *run_thread(const Run *run, uint32_t number) {
  return &g_array_index(run->state.threads, ThreadState, number - 1);
}

static inline uint8_t intent_flags(const ThreadState *thread) {
  return thread->disables ? BLOCK_IGNORED : 0;
}

/* ---- definitions.c ---- */
void run_read_definitions(Run *run);
CategoryId run_category(Run *run, uint64_t code);
/* NO_HEAP if the program declared none such. */
HeapId run_heap(Run *run, uint64_t declared_id);

/* ---- run_blocks.c ---- */
void run_apply_batch(Run *run, const Batch *batch);
/* Sets the block's event and time. Its address must not be live. */
void run_allocate(Run *run, ThreadState *thread, Block block, HeapId backed_pool);
/* `release` needs only its kind, its stack and its kept bytes. */
void run_release(Run *run, ThreadState *thread, Block *block, Release release);
void run_mark_backing(Run *run, ThreadState *thread, Block *block, HeapId pool);

/* ---- run_heaps.c: returns whether the record was of its kind ---- */
bool run_apply_heap_record(Run *run, LaneState *lane, const Event *event,
                           const BatchRecord *general);

/* ---- run_old_heap.c ---- */
/* Makes the table agree with the chunks that the scan found, if the process was joined late. */
void run_follow_heap_walk(Run *run, const ScanInfo *info);
void run_release_bypassed(Run *run, ThreadState *thread, Block *block);

/* ---- run_records.c ---- */
void run_apply_record(Run *run, LaneState *lane, const Event *event, const BatchRecord *general);
/* Returns its number, as in LaneState. */
uint32_t run_start_thread(Run *run, uint32_t tid, const char *name);
void run_note(Run *run, Note note);
void run_advance_time(Run *run, uint64_t time);

#endif
