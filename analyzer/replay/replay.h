/* One streaming pass over a recording, which tells observers what happens, in order.
 *
 * Processes come in order of their start, except that a forked child is replayed whole at the
 * point where its parent forked: its `begin` and `end` lie between its parent's. Keep what belongs
 * to one process in the state that `begin` returns.
 *
 * Every callback may be NULL. All run on the caller's thread. Pointers to blocks, releases, notes
 * and scans are valid until the callback returns. A callback must not start another replay of the
 * same analysis. */
#ifndef HEAPLEDGER_REPLAY_REPLAY_H
#define HEAPLEDGER_REPLAY_REPLAY_H

#include "analysis/analysis.h"
#include "analysis/moment.h"
#include "replay/live.h"

typedef enum {
  NOTE_TIME,        /* Process.time is about to become `time`. */
  NOTE_RSS,         /* Process.rss is new. */
  NOTE_MARK,        /* name, stack */
  NOTE_COUNTER,     /* name, value */
  NOTE_SCOPE_BEGIN, /* name, stack, depth */
  NOTE_SCOPE_END,   /* depth. Always of an open scope; some scopes never end. */
  NOTE_PAUSE,
  NOTE_RESUME,
  NOTE_TRIM,    /* The program is about to call malloc_trim(). */
  NOTE_BACKING, /* block, which now backs heap */
} NoteKind;

/* Anything that happens but an allocation or a release. */
typedef struct {
  NoteKind kind;
  uint64_t time;
  Utid thread; /* 0 for NOTE_TIME. */
  StackId stack;
  const char *name;
  double value;
  uint32_t depth; /* Of the scope on its thread, from 0. */
  const Block *block;
  HeapId heap;
} Note;

/* Read its records with record_reader_new(process->image, scan->info->stream), of which the first
 * is RECORD_SCAN. */
typedef struct {
  unsigned number; /* From 1, as in "snapshot:N". */
  bool last;       /* The process has no later scan. */
  const ScanInfo *info;
} Scan;

typedef struct {
  void *self;

  /* It sees no process but this one, unless it is NULL. */
  const Process *only;

  /* It also sees the processes, though not selected, from which selected ones were forked. They
   * reach no moment. */
  bool with_ancestors;

  /* Without it, `allocate` and `release` see only the blocks that pass the filter. With it they
   * see every heap, and no RELEASE_BACKING. */
  bool unfiltered;
  /* It has no use for the malloc heap's blocks, so `allocate` and `release` may be spared them. */
  bool ignores_malloc;

  /* Returns the `state` for this process's other callbacks. Without `begin` that is `self`. `live`
   * stays valid, and up to date, until `end` returns. */
  void *(*begin)(void *self, const Process *process, const Live *live);
  void (*end)(void *state, const Process *process, const Live *live);

  /* The process's own blocks. Its totals and its position already include the event, but its peak
   * is raised only after `allocate` returns. */
  void (*allocate)(void *state, const Process *process, const Block *block);
  void (*release)(void *state, const Process *process, const Block *block, const Release *release);

  /* A forked child releases a block of an ancestor's, on any heap. */
  void (*release_inherited)(void *state, const Process *process, const Block *block);

  void (*note)(void *state, const Process *process, const Note *note);
  void (*scan)(void *state, const Process *process, const Live *live, const Scan *scan);

  /* Called at most once for each process and each of `moments`, with its index. */
  const Moment *moments;
  size_t moment_count;
  void (*moment)(void *state, const Process *process, const Live *live, size_t index);
} Observer;

/* Damage ends a process early, with a warning. The only failure is a moment that no process
 * reaches, so with no moments `error` may be NULL. */
bool replay(Analysis *analysis, const Observer *observers, size_t count, GError **error);

/* After a whole replay, replays only `processes` (Process *, all selected) and the ancestors that
 * they were forked from. The others keep their figures. A moment need not be reached. */
void replay_some(Analysis *analysis, const GPtrArray *processes, const Observer *observers,
                 size_t count);

/* Replays with no observers, unless the processes' figures are final already. */
void replay_once(Analysis *analysis);

#endif
