/* A process image and its threads. */
#ifndef HEAPLEDGER_ANALYSIS_PROCESS_H
#define HEAPLEDGER_ANALYSIS_PROCESS_H

#include "analysis/figures.h"
#include "base/units.h"
#include "code/code.h"
#include "read/image.h"

typedef struct {
  const Module *module;
  uint64_t bias, start, end;
} LoadedModule;

typedef struct {
  Utid utid;
  Upid upid;
  uint32_t tid;
  const char *name;              /* The last that it had. May be "". */
  uint64_t start_time, end_time; /* Its first event; its exit, or 0. */
  bool is_stray; /* A fold names it, but its process is retired or is not being read. */
} Thread;

typedef enum { ORIGIN_ROOT, ORIGIN_FORK, ORIGIN_EXEC, ORIGIN_SPAWN } Origin;

typedef enum {
  NOTICE_GAP,              /* code: a GapKind; text: its detail */
  NOTICE_SECOND_ALLOCATOR, /* text: its library */
  NOTICE_UNNAMED_CODE,     /* code: the RuntimeKind that needs flags. It hides no event. */
  NOTICE_SPAWN,  /* pid, or 0 for a shell; code: an Obstacle; text: the program, or "" for a fork */
  NOTICE_PYTHON, /* code: PythonTraits. It hides no event. */
  NOTICE_FOLDED_SPAWNS, /* code: how many shells; pid: how many programs, which all had traces. */
} NoticeKind;

typedef enum {
  PYTHON_IS_READ = 1,    /* The process has an interpreter whose frames are recorded. */
  PYTHON_IS_PROGRAM = 2, /* That is not embedded, so the process ends with it. */
  PYTHON_RESTARTS = 4,
} PythonTraits;

/* Something that a process did which may have kept events out of the recording. */
typedef struct {
  NoticeKind kind;
  uint32_t code, pid;
  const char *text; /* Lives as long as the analysis. */
} Notice;

static inline bool notice_hides_blocks(const Notice *notice) {
  return notice->kind == NOTICE_SECOND_ALLOCATOR ||
         (notice->kind == NOTICE_GAP && notice->code != GAP_NO_UNWINDER &&
          notice->code != GAP_UNKNOWN_PYTHON && notice->code != GAP_PYTHON_OBJECTS);
}

/* Read its records with record_reader_new(process->image, scan->info->stream), of which the first
 * is RECORD_SCAN. */
typedef struct {
  unsigned number; /* From 1, as in "snapshot:N". */
  bool last;       /* The process has no later scan. */
  const ScanInfo *info;
} Scan;

typedef struct Process Process;
struct Process {
  /* Known from the start. */
  Upid upid;
  uint32_t pid;
  uint32_t image_number; /* From 1, among those with its pid. */
  bool shares_pid;
  const Image *image;
  char *name;    /* The last part of the path that it was called by. */
  char *command; /* Its arguments as a shell would take them. Safe for a terminal. */
  Origin origin;
  Process *parent;    /* The image that forked, became or spawned it, or NULL. */
  GPtrArray *forks;   /* Process *, in the order of their cuts. */
  GArray *spawned;    /* The pids of the children that it has by ORIGIN_SPAWN: uint32_t */
  bool is_cut_off;    /* Its parent's state at the fork has been folded away. */
  Process *successor; /* By exec. */
  uint64_t event_bytes;
  bool selected; /* By --pid or --program. Reports are about no other process. */
  bool needed;   /* It is selected, or an ancestor by fork of one that is. */

  /* Known, if it is needed, once the index is up to date. */
  Figures figures;        /* At its end. */
  GArray *modules;        /* LoadedModule, in the order of loading. Some may be unloaded. */
  GString *suppressions;  /* The program's own. */
  GArray *categories;     /* DeclaredCategory */
  GArray *heaps;          /* uint32_t: the ids of those that it declared. */
  GArray *threads;        /* Utid, in the order of their first events. */
  GArray *allocator_data; /* AddressRange: the globals of allocators that are built in. */
  GArray *gaps, *spawns;  /* Notice */
};

Process *process_new(Upid upid, const Image *image);
void process_free(Process *process);

/* Its executable, or NULL. */
static inline const Module *process_program(const Process *process) {
  return process->modules->len ? g_array_index(process->modules, LoadedModule, 0).module : NULL;
}

/* The process whose blocks it inherited, or NULL. */
static inline Process *process_forker(const Process *process) {
  return process->origin == ORIGIN_FORK && !process->is_cut_off ? process->parent : NULL;
}

/* Whether every event of its life is in the recording. */
static inline bool process_complete(const Process *process) { return !process->figures.missing; }

static inline bool process_is_running(const Process *process) {
  return process->image->end.how == ENDING_RUNNING;
}

/* One that was killed, or runs on, may have been in its last state for any length of time. */
static inline bool process_has_wound_down(const Process *process) {
  return process->image->end.how == ENDING_EXIT || process->image->end.how == ENDING_EXEC;
}

static inline Point process_start(const Process *process) {
  return (Point){.time = process->image->header.start_time};
}

static inline bool process_is_folded(const Process *process) { return process->image->folded; }
static inline Point point_of_kept(const KeptState *state) {
  return (Point){state->step, state->position, state->time, state->scans, false};
}
/* Its single events are kept from here on. */
static inline Point process_detail_start(const Process *process) {
  return process_is_folded(process) ? point_of_kept(folded_last_state(process->image->folded))
                                    : process_start(process);
}
/* False if that scan was folded away. */
static inline bool process_keeps_scan(const Process *process, unsigned number) {
  return !process_is_folded(process) || folded_has_scan(process->image->folded, number);
}
/* Whether a replay can get there. */
bool process_can_reach(const Process *process, Point point);
static inline uint64_t process_duration(const Process *process) {
  return process->figures.now.time - process->image->header.start_time;
}

/* It must have one of that number. */
Scan process_scan(const Process *process, unsigned number);

static inline bool process_sampled(const Process *process) {
  return process->image->header.sample_interval != 0;
}

static inline bool process_joined_late(const Process *process) {
  while (process->origin == ORIGIN_FORK && process->parent) process = process->parent;
  return process->image->header.flags & PROCESS_ALREADY_RUNNING;
}

/* It had no recorder: all that is known of it is one scan. */
static inline bool process_only_scanned(const Process *process) {
  return process->image->header.flags & PROCESS_ONLY_SCANNED;
}

/* Such a process whose scan found no blocks, as under another allocator. It must be replayed. */
static inline bool process_has_unknown_blocks(const Process *process) {
  return process_only_scanned(process) && process->figures.traits & OLD_HEAP_UNKNOWN;
}

/* Whether its blocks of that heap and stack are those from before its recording began. */
static inline bool is_before_attach(const Process *process, HeapId heap, StackId stack) {
  return stack == NO_STACK && heap == HEAP_MALLOC && process_joined_late(process);
}

/* PythonTraits, or 0. */
uint32_t process_python(const Process *process);

/* Whether a Python interpreter had shut down before the scan. */
bool scan_follows_python_end(const Process *process, const ScanInfo *info);

/* Whether nothing but the teardown of a runtime follows the scan. */
static inline bool scan_ends_program(const Process *process, const ScanInfo *info) {
  return info->trigger == SCAN_AT_EXIT ||
         (info->trigger == SCAN_AT_PYTHON_END &&
          (process_python(process) & (PYTHON_IS_PROGRAM | PYTHON_RESTARTS)) == PYTHON_IS_PROGRAM);
}

/* "sqlite3 (pid 1234)", safe for a terminal. */
ShortText process_title(const Process *process);

/* What --pid takes for this image alone: "1234", or "1234.2" if others have that pid. */
ShortText process_selector(const Process *process);

/* "exited with status 0", "ended suddenly", "is still running" and so on. */
ShortText process_ending(const Process *process);

#endif
