/* The chunks in use that a scan found by walking glibc's heap. Only the scans of a process that was
 * already running have them. */
#ifndef HEAPLEDGER_READ_SCAN_CHUNKS_H
#define HEAPLEDGER_READ_SCAN_CHUNKS_H

#include "read/image.h"

typedef struct {
  uint64_t address; /* As malloc returned it. */
  uint64_t usable_bytes;
  bool is_mapped; /* It has a mapping of its own. */
} UsedChunk;

typedef void (*ChunkVisitor)(void *self, UsedChunk chunk);

/* Hands them over in order of address. Returns whether they are all that the heap had at the scan's
 * cut: the walk was whole, and no thread ran meanwhile. */
bool scan_chunks_visit(const Image *image, const ScanInfo *info, ChunkVisitor visit, void *self);

#endif
