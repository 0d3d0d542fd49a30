/* A line of progress on stderr, if that is a terminal and the work has taken over a second. */
#ifndef HEAPLEDGER_BASE_PROGRESS_H
#define HEAPLEDGER_BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  const char *activity;
  int64_t next_us; /* When it is next drawn. */
  bool shown;
} Progress;

/* For a command that draws on the terminal itself. Call it before other threads start. */
void progress_silence(void);

Progress progress_start(const char *activity);
void progress_update(Progress *progress, uint64_t done, uint64_t total);
/* Erases the line. */
void progress_finish(Progress *progress);

#endif
