/* The scanner: writes a process's mappings, residency, threads and pointers as one stream.
 *
 * It uses only raw system calls and small frames, and allocates nothing but its own mapping, so it
 * can run inside the traced program as well as in `heapledger snapshot`. It sends no signal, makes
 * no untouched page resident, and stores of a word no more than where among the blocks it points.
 * If it is killed, the kernel lets the stopped threads go. */
#ifndef HEAPLEDGER_SCAN_SCANNER_H
#define HEAPLEDGER_SCAN_SCANNER_H

#include "arch.h"
#include "common/format/container.h"
#include "common/format/scan.h"
#include "common/os/proc.h"

#include <lz4frame.h>

/* Appends a packed chunk to the trace. False abandons the scan. The program's threads are stopped
 * meanwhile, so it must take no lock that one of them could hold. */
typedef bool ScanSink(void *context, const void *chunk, size_t bytes);

/* The thread that asked for a scan of its own process, as of its innermost frame that is a root. */
typedef struct {
  int tid;
  uint64_t thread_pointer, signal_stack;
  uint64_t stack_start; /* Of the signal stack or coroutine that it is on, as far as is known. */
  Registers registers;  /* Those that are not preserved are 0. */
} ScanCaller;

/* The module that has glibc's malloc, as only a scanner outside the process is told. */
typedef struct {
  uint64_t start, end;
  uint64_t malloc_start, malloc_end; /* Its code, or zeros if that is not known. */
  bool is_static;                    /* The module is the program. */
} GlibcPlace;

/* Whether memory is read from a twin (twin.h), and otherwise why not. */
typedef enum {
  TWIN_NEEDLESS, /* None was offered, or the process is small or stopped anyway. */
  TWIN_USED,
  TWIN_MOSTLY_SHARED,
  TWIN_UNFIT_MEMORY,
  TWIN_NO_ROOM,
  TWIN_UNKNOWN_ROOM,
  TWIN_OLD_KERNEL,
  TWIN_FILTERED,
  TWIN_NO_THREAD,
  TWIN_REFUSED,
  TWIN_GIVEN_UP,
} TwinVerdict;

typedef struct {
  uint64_t forked_bytes; /* What is copied if the process writes to all that it has. */
  uint64_t copied_bytes; /* What the scanner copies during the pause. */
} TwinCost;

struct Pause;

/* Whoever offers a twin also ends it, after the scan. */
typedef struct {
  TwinVerdict (*permit)(void *context, TwinCost cost);
  /* Writes where /proc shows the twin. */
  TwinVerdict (*make)(void *context, struct Pause *pause, char directory[PROC_PATH_BYTES]);
  bool (*may_go_on)(void *context); /* It is asked at every read. */
  bool (*is_whole)(void *context);
  void *context;
} TwinMaker;

typedef struct {
  int pid;
  ScanTrigger trigger;
  const ScanCaller *caller; /* Set if and only if the scanner shares the process's memory. */
  bool may_trace;           /* ptrace may be called. */
  bool must_trace;          /* Write nothing if ptrace is denied. */
  /* Asks for a scan of only what a forked child has changed, if it is not 0: a page that it has
   * written since the fork, and that none of its descendants writes to or unmaps. */
  uint64_t own_page;
  BuffersHead *head;
  Cut earlier_events; /* The end of those that are in no buffer. */
  GlibcPlace glibc;   /* Or zeros. */
  /* Streams are asked for from the highest down. NULL if the buffer cannot be reached. */
  const Buffer *(*buffer_of)(void *context, uint32_t stream);
  const TwinMaker *twins; /* Or NULL. Only for a scanner outside the process. */
  LZ4F_cctx *compressor;
  ScanSink *sink;
  void *context;
} ScanRequest;

typedef enum {
  SCAN_DONE,
  SCAN_TAKEN,         /* Another scan has the process paused. Try again, from a new task. */
  SCAN_PTRACE_DENIED, /* Only with `must_trace`. */
  SCAN_UNREADABLE,    /* /proc does not show the process, or it died meanwhile. */
  SCAN_SINK_FAILED,
  SCAN_TWIN_LOST, /* Try again without one. */
} ScanStatus;

typedef struct {
  ScanStatus status;
  int error; /* The errno behind SCAN_PTRACE_DENIED or SCAN_UNREADABLE. */
  uint32_t stream;
  uint32_t threads;
  Hindrance hindrance;
  TwinVerdict twin;
  uint64_t bytes_read;
  uint64_t nanoseconds, pause_ns;
} ScanOutcome;

/* Whether ptrace can be called without a seccomp filter killing the caller. Block signals first. */
bool ptrace_is_survivable(void);
/* The same for other calls that systemd's filters forbid. */
bool affinity_is_survivable(void);
bool mincore_is_survivable(void);
bool mbind_is_survivable(void);

typedef struct Scanner Scanner;

/* Maps the working memory for one scan at a time, or returns NULL. */
Scanner *scanner_create(void);
void scanner_destroy(Scanner *scan);

/* The top of a stack inside the working memory, for a task that is to call scanner_run(). */
void *scanner_spare_stack(Scanner *scan);

/* With `may_trace`, the calling process must be fit to be a tracer: see pause/pause.h. */
ScanOutcome scanner_run(Scanner *scan, const ScanRequest *request);

#endif
