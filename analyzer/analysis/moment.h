/* A point in the life of each process, as `--at` names it. */
#ifndef HEAPLEDGER_ANALYSIS_MOMENT_H
#define HEAPLEDGER_ANALYSIS_MOMENT_H

#include "analysis/ids.h"

typedef enum {
  MOMENT_END,
  MOMENT_START,
  MOMENT_PEAK,     /* Of the blocks that pass the filter.  */
  MOMENT_TIME,     /* `value` ns into the recording. Only a process alive then reaches it. */
  MOMENT_MARK,     /* Mark number `value`, from 1, of those called `name`. */
  MOMENT_SNAPSHOT, /* The process's scan number `value`, from 1. */
  MOMENT_POSITION, /* After `value` events, as in Point.position. */
} MomentKind;

typedef struct {
  MomentKind kind;
  uint64_t value;
  const char *name; /* Lives as long as the program. */

} Moment;

/* "peak", "end", "start", "1.5s", "snapshot:2", "event:1000", "NAME", "NAME#3" or "mark:NAME". */
bool moment_parse(const char *text, Moment *moment, GError **error);

/* "the peak", "the end", "1.50 s", "snapshot 2" or "mark 'ready'". Safe for a terminal. The caller
 * frees it. */
char *moment_describe(const Moment *moment);

#endif
