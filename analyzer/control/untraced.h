/* Makes a trace that holds one scan, of a process that has no recorder. Nothing is loaded into it.
 */
#ifndef HEAPLEDGER_CONTROL_UNTRACED_H
#define HEAPLEDGER_CONTROL_UNTRACED_H

#include "common/scan/scanner.h"
#include "control/mapped_modules.h"

typedef struct {
  int pid, parent_pid;
  char *thread; /* The directory in /proc of one that is alive. */
  char *program;
  GPtrArray *modules; /* MappedModule * */
  GBytes *identity;   /* See target_identity(). */
} Untraced;

/* Fails if it is not running, may not be read, or is for another CPU. */
Untraced *untraced_open(int pid, GError **error);
void untraced_free(Untraced *untraced);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Untraced, untraced_free)

/* Returns the name of the new trace in the directory, which the caller frees. On failure it leaves
 * no file. */
char *untraced_snapshot(const Untraced *untraced, int directory_fd, ScanOutcome *outcome,
                        GError **error);

#endif
