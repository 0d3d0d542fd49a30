/* What a replay tells of one process, in order. Every callback may be NULL, and all run on the
 * caller's thread. Blocks, releases, notes and scans are valid until the callback returns. */
#ifndef HEAPLEDGER_REPLAY_OBSERVER_H
#define HEAPLEDGER_REPLAY_OBSERVER_H

#include "read/events.h"
#include "replay/state.h"

struct Run;

typedef enum {
  NOTE_TIME,        /* The process's time is about to become `time`. */
  NOTE_RSS,         /* Figures.rss is new. */
  NOTE_MARK,        /* name, stack */
  NOTE_COUNTER,     /* name, value */
  NOTE_SCOPE_BEGIN, /* name, stack, depth */
  NOTE_SCOPE_END,   /* depth. Always of an open scope; some scopes never end. */
  NOTE_PAUSE,
  NOTE_RESUME,
  NOTE_TRIM,       /* The program is about to call malloc_trim(). */
  NOTE_BACKING,    /* block, which now backs a pool */
  NOTE_SPAWN,      /* spawn */
  NOTE_ARENA_GONE, /* block: one of pymalloc's, which is about to be unmapped */
} NoteKind;

/* Anything that happens but an allocation or a release. */
typedef struct {
  NoteKind kind;
  uint64_t time;
  Utid thread; /* 0 for NOTE_TIME. */
  StackId stack;
  const char *name; /* Lives as long as the analysis. */
  double value;
  uint32_t depth; /* Of the scope on its thread, from 0. */
  const Block *block;
  const Notice *spawn;
} Note;

typedef struct {
  void *self;

  /* With it, `allocate` and `release` see only the blocks that pass the filter. Without it they see
   * every heap, and no RELEASE_BACKING. */
  bool filtered;

  /* The process's own blocks. Its figures already include the event. */
  void (*allocate)(void *self, const ProcessState *state, const Block *block, LabelId label);
  void (*release)(void *self, const ProcessState *state, const Block *block,
                  const Release *release);
  /* A forked child releases a block of an ancestor's, on any heap. */
  void (*release_inherited)(void *self, const ProcessState *state, const Block *block);

  /* It may stand for the first two, while no other observer has those: see replay/inner_loop.h. */
  void (*apply_batch)(void *self, struct Run *run, const Batch *batch);

  void (*note)(void *self, const ProcessState *state, const Note *note);
  /* Only of a scan whose events are all there. */
  void (*scan)(void *self, const ProcessState *state, const Scan *scan);
} Observer;

#endif
