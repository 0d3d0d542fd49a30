/* A process image and its threads. During a replay the figures are those so far. */
#ifndef HEAPLEDGER_ANALYSIS_PROCESS_H
#define HEAPLEDGER_ANALYSIS_PROCESS_H

#include "analysis/stats.h"
#include "base/units.h"
#include "base/vector.h"
#include "code/code.h"
#include "read/image.h"
#include "replay/block.h"

/* Of the blocks that the process allocated itself: what it inherited is its ancestor's. */
typedef struct {
  Amount allocated;
  uint64_t frees, temporary;
  Amount live;
  Amount peak; /* `live` when its bytes were first at their highest. */
  uint64_t peak_position, peak_time;
} Totals;

typedef struct {
  uint64_t time, position;
  uint64_t resident_bytes, file_bytes, virtual_bytes;
  uint64_t malloc_bytes, mmap_bytes; /* Live then, unfiltered, with what was inherited. */
} RssSample;

typedef struct {
  const Module *module;
  uint64_t bias, start, end;
} LoadedModule;

typedef struct {
  Utid utid;
  Upid upid;
  uint32_t tid;
  const char *name;              /* The last that it had, once a replay is over. May be "". */
  uint64_t start_time, end_time; /* Its first event; its exit, or 0. */
  uint64_t last_event;           /* The number of its latest allocation or release so far, or 0. */

  /* Private. */
  uint64_t last_allocation;
  LabelId label;
  uint32_t scope_depth;
  uint32_t inherited_scopes; /* Open at the fork. They are the parent's, but end here too. */
} Thread;

typedef enum { ORIGIN_ROOT, ORIGIN_FORK, ORIGIN_EXEC, ORIGIN_SPAWN } Origin;

/* Why events may be missing. */
typedef enum {
  MISSING_DAMAGED = 1,
  MISSING_END = 2, /* Still running, stopped early, or cut. */
  MISSING_PAUSED = 4,
  MISSING_UNSEEN = 8, /* An obstacle, a library that bypasses the hooks, or dropped events. */
} Missing;

typedef struct Process Process;
struct Process {
  /* Known from the start. */
  Upid upid;
  uint32_t pid;
  const Image *image;
  char *name;    /* The last part of the path that it was called by. */
  char *command; /* Its arguments as a shell would take them. Safe for a terminal. */
  Origin origin;
  Process *parent; /* The image that forked, became or spawned it, or NULL. */
  bool selected;   /* By --pid. Observers see no other process. */

  /* Known once its first replay has begun. */
  GArray *modules;       /* LoadedModule, in the order of loading. Some may be unloaded. */
  GString *suppressions; /* The program's own. */

  /* Every replay counts these afresh. */
  uint64_t position;
  uint64_t time; /* On CLOCK_BOOTTIME. In the end, when it ended. */
  Totals totals; /* Of the blocks that pass the filter. */
  Totals malloc_totals, mmap_totals, pool_totals;        /* Whatever the filter. */
  uint64_t inherited_malloc_bytes, inherited_mmap_bytes; /* Still live. */
  bool uses_slack;     /* It may keep data in a block past the size that it asked for. */
  bool heap_unknown;   /* It was forked, and what it inherited is not in the recording. */
  RssSample rss;       /* The latest, or zeros. */
  GArray *rss_samples; /* RssSample: at most 1,024, evenly spread, each the highest of its span. */
  uint64_t peak_resident_bytes;
  uint64_t stats[STAT_COUNT];
  unsigned missing; /* Missing */
  GArray *threads;  /* Utid, in the order of their first events. */

  /* Private. */
  GPtrArray *forks;   /* Process *, in the order of their cuts. */
  Process *successor; /* By exec. */
  bool needed;        /* It is selected, or an ancestor by fork of one that is. */
  uint64_t rss_span_ns;
};

Process *process_new(Upid upid, const Image *image);
void process_free(Process *process);

/* Whether every event of its life is in the recording. Known once it has been replayed. */
static inline bool process_complete(const Process *process) { return !process->missing; }

static inline bool process_sampled(const Process *process) {
  return process->image->header.sample_interval != 0;
}

/* "sqlite3 (pid 1234)", safe for a terminal. */
ShortText process_title(const Process *process);

/* "exited with status 0", "ended suddenly", "is still running" and so on. */
ShortText process_ending(const Process *process);

/* Adds `rss` to `rss_samples`, thinning them if need be. */
void process_keep_rss(Process *process);

Amount block_estimate(const Process *process, const Block *block);

/* What a block counts for: its size and 1, or what it stands for if it is a sample. Always the
 * same for one block. Add these up, and never `size` itself. */
static inline Amount block_amount(const Process *process, const Block *block) {
  if (G_UNLIKELY(process_sampled(process))) return block_estimate(process, block);
  return (Amount){block->size, 1};
}

#endif
