/* The replay of one process. Private to the files of the replay. */
#ifndef HEAPLEDGER_REPLAY_RUN_H
#define HEAPLEDGER_REPLAY_RUN_H

#include "read/events.h"
#include "replay/live_table.h"
#include "replay/replay.h"

/* An observer of this process. */
typedef struct {
  const Observer *observer;
  void *state;
} Watcher;

/* The observers that are told of one kind of block, with no test for each event. Each list ends
 * with a NULL function. */
typedef struct {
  struct AllocateCall {
    void (*function)(void *, const Process *, const Block *);
    void *state;
  } * allocates;
  struct ReleaseCall {
    void (*function)(void *, const Process *, const Block *, const Release *);
    void *state;
  } * releases;
} Audience;

/* Bits of an index into Run.audiences. */
enum { FOR_SELECTED = 1, FOR_UNFILTERED = 2, FOR_MALLOC = 4, AUDIENCES = 8 };

/* A moment that the process has not reached yet. A peak has become its position. */
typedef struct {
  Moment moment;
  const Watcher *watcher;
  size_t index;
  bool *reached;
} Pending;

/* What a stream's records have set for its later events. */
typedef struct {
  Thread *thread;
  CategoryId category;
  uint8_t alignment_log2;
} LaneState;

typedef struct {
  Analysis *analysis;
  Process *process;
  Live *live;
  LiveLevel parents_level;
  bool forked;         /* It shares `live` with its parent. */
  bool default_filter; /* See filter_is_default(). */
  bool unfiltered;     /* The filter is ignored, in a replay that only finds threads' names. */
  bool has_blind_spot; /* Blocks were allocated unseen, so a free may match none. */

  Watcher *watchers;
  size_t watcher_count;
  Audience audiences[AUDIENCES];
  GArray *pending;
  uint64_t next_position, next_time; /* The lowest that a pending moment has. */

  GArray *frames; /* FrameId, by the trace's numbers. */
  FrameMap frame_map;
  GHashTable *categories, *heaps; /* Ids by the program's codes. */
  EventReader *reader;
  LaneState *lanes;
  GHashTable *threads; /* Thread by tid. */
  guint thread_count;
  bool forked_among_threads; /* An ancestor had other threads when it forked. */
  const Thread *forker;      /* The ancestor's thread that its first one continues, or NULL. */
  guint next_scan, next_fork;
  Block last_unmapped;
  uint64_t kept_bytes; /* Of that mapping. */
} Run;

/* ---- definitions.c ---- */
void run_read_definitions(Run *run);
CategoryId run_category(Run *run, uint64_t code);
/* NO_HEAP if the program declared none such. */
HeapId run_heap(Run *run, uint64_t declared_id);

/* ---- run_blocks.c ---- */
/* Call these once the watchers are known, and at the end. */
void run_gather_audiences(Run *run);
void run_free_audiences(Run *run);
void run_apply_batch(Run *run, const Batch *batch);
/* Sets the block's event, time, thread and label. Its address must not be live. */
Block *run_allocate(Run *run, Thread *thread, Block block);
void run_release(Run *run, Thread *thread, Block *block, ReleaseKind kind, StackId stack);
void run_mark_backing(Run *run, Thread *thread, Block *block, HeapId pool);

/* ---- run_heaps.c: each returns whether the record was of its kind ---- */
bool run_apply_heap_record(Run *run, LaneState *lane, const Event *event,
                           const BatchRecord *general);

/* ---- run_records.c ---- */
void run_apply_record(Run *run, LaneState *lane, const Event *event, const BatchRecord *general);
Thread *run_start_thread(Run *run, uint32_t tid, const char *name);
void run_note(Run *run, Note note);
void run_advance_time(Run *run, uint64_t time);

/* ---- run_moments.c ---- */
void run_expect_moment(Run *run, Pending pending);
/* Fires the moments of `kind` whose value is at most `value`; for marks, counts one `name`. */
void run_reach(Run *run, MomentKind kind, uint64_t value, const char *name);

#endif
