/* Finds the recording that a running process writes to. */
#ifndef HEAPLEDGER_CONTROL_TARGET_H
#define HEAPLEDGER_CONTROL_TARGET_H

#include "common/format/container.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
  int pid;
  char *trace_path; /* As it can be opened from here. */
  int directory_fd; /* Where the files were found. The process may change where the path leads. */
  int trace_fd;     /* For appending. */
  int buffers_fd;
  uint64_t buffers_inode;
  BuffersHead *head; /* Shared with the process. */
  bool is_detaching; /* A scan of it is its last. */

  /* In place of the buffers file, if the process has no recorder. */
  GBytes *identity;
  Cut cut; /* The end of the one stream of events that was written for it. */
} Target;

typedef enum { TARGET_UNTRACED, TARGET_RECORDED, TARGET_STOPPED } TargetKind;

/* A process that cannot be looked into counts as untraced. */
TargetKind target_kind(int pid);

/* The directory in /proc of one of its threads, or NULL with the reason. The caller frees it. */
char *target_living_thread(int pid, GError **error);

/* What differs after an exec: the auxiliary vector. It is empty once the process has ended. */
GBytes *target_identity(int pid);

/* `pid`, or for that of a `heapledger record`, the process that it started. */
int target_pid(int pid);

/* It looks through `record` too. */
Target *target_open(int pid, GError **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* The recording's directory, as it can be opened from here. The caller frees it. */
char *target_directory(const Target *target);

/* Whether the process still writes to that recording. An exec need not pass through a hook. */
bool target_is_current(const Target *target);

/* Where to append to its trace: `trace_fd`, or a new descriptor, or -1. No keeper removes that file
 * while the caller has a claim: see read/scan_claim.h. */
int target_open_newest_segment(const Target *target);

#endif
