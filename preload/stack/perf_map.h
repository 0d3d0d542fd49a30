/* Follows /tmp/perf-PID.map, where a program lists the code that it generates: a start and a size
 * in hexadecimal and then a name, on each line. The process reads it itself, so the path has its
 * own /tmp and its own pid. One thread at a time may call these. */
#ifndef HEAPLEDGER_STACK_PERF_MAP_H
#define HEAPLEDGER_STACK_PERF_MAP_H

#include "state/state.h"

enum { PERF_MAP_TAIL_BYTES = 64 };

typedef struct {
  int pid;
  bool in_long_line;                  /* `offset` is inside one that is too long to read. */
  uint64_t inode, bytes, modified_ns; /* As last seen. */
  uint64_t offset;                    /* Of the first line that is not read yet. */
  char tail[PERF_MAP_TAIL_BYTES];     /* What precedes that, unless the file was written anew. */
} PerfMap;

typedef void PerfMapVisit(void *context, Span code, const char *name);

/* For a new image. What the file holds by now is from an earlier owner of the pid, unless the
 * process was `already_running` and it was written since that began. */
PerfMap perf_map_start(int pid, bool already_running);

/* Visits each whole line that is new. That takes one system call if there is none. */
void perf_map_read(PerfMap *map, PerfMapVisit *visit, void *context);

/* Forgets the memory of the parent's recording. */
void perf_map_after_fork(void);

#endif
