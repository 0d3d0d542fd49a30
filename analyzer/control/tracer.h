/* Runs a job that pauses a process in a process of its own, as pause/pause.h asks.
 *
 * That process is out of reach of the terminal and of a kill of this command's group. When this
 * command is interrupted or killed, it ends at the next moment at which that is harmless. */
#ifndef HEAPLEDGER_CONTROL_TRACER_H
#define HEAPLEDGER_CONTROL_TRACER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  void (*run)(const void *context, void *result);
  bool (*is_pointless)(const void *context); /* If that lasts, the job is taken to be stuck. */
  const void *context;
  void *result; /* Zeroed for `run`, and copied back. */
  size_t result_bytes;
} TracerJob;

/* Returns 0, or an errno: ECANCELED if the job did not get to its end. A signal that ends this
 * command takes effect once the paused process has been let go. */
int tracer_run(const TracerJob *job);

/* For a job that has its signals blocked: whether the command was interrupted, or has died. */
bool tracer_is_called_off(void);

#endif
