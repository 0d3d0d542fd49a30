/* Finds the recording that a running process writes to. */
#ifndef HEAPLEDGER_CONTROL_TARGET_H
#define HEAPLEDGER_CONTROL_TARGET_H

#include "common/format/container.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
  int pid;
  char *trace_path; /* As it can be opened from here. */
  int trace_fd;     /* For appending. */
  int buffers_fd;
  uint64_t buffers_inode;
  BuffersHead *head; /* Shared with the process. */
} Target;

/* `pid` may also be that of the `heapledger record` that started the process. */
Target *target_open(int pid, GError **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* Whether the process still writes to that recording. An exec need not pass through a hook. */
bool target_is_current(const Target *target);

#endif
