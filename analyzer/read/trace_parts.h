/* A trace is read as one run of bytes, but may lie in several places: what a fold has kept of its
 * start, and then its segments. */
#ifndef HEAPLEDGER_READ_TRACE_PARTS_H
#define HEAPLEDGER_READ_TRACE_PARTS_H

#include "read/folded.h"

typedef struct {
  uint64_t position, bytes; /* In the whole. */
  Folded *folded;           /* With `place`; or NULL for a file, which has the rest. */
  FoldedPlace place;

  char *path;
  uint32_t segment;
  uint64_t skipped; /* Bytes at its start that were folded. */
  struct stat status;
  int pinned; /* A descriptor, or -1. */
} TracePart;

/* TracePart. It begins with `place`, unless `folded` is NULL. */
GArray *trace_parts_new(Folded *folded, FoldedPlace place);

/* Adds the files of the trace at `path` that are new, and takes each size as it is now. `from` says
 * where the first begins, or is NULL. */
void trace_parts_find(GArray *parts, const char *path, const FoldedImage *from);

/* Opens the files now, within reason, so that they can be read even if a keeper removes them. */
void trace_parts_pin(GArray *parts);

static inline const TracePart *trace_part(const GArray *parts, guint index) {
  return &g_array_index(parts, TracePart, index);
}
uint64_t trace_parts_bytes(const GArray *parts);
/* NULL past the end. */
const TracePart *trace_part_at(const GArray *parts, uint64_t position);

/* The caller frees each path. Segment 0 is the trace's own file. */
char *segment_path(const char *trace_path, uint32_t segment);
/* The trace that `path` is a later segment of, or NULL. */
char *segment_trace_path(const char *path, uint32_t *segment);
char *segment_newest_path(const char *trace_path);

#endif
