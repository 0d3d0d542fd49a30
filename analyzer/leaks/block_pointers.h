/* Those of a scan's pointers that lead into a live block. Finding the blocks is half of the work of
 * linking them, so it goes on beside the caller's. */
#ifndef HEAPLEDGER_LEAKS_BLOCK_POINTERS_H
#define HEAPLEDGER_LEAKS_BLOCK_POINTERS_H

#include "read/scan_pointers.h"
#include "replay/block_index.h"

typedef struct {
  Pointer pointer;
  uint32_t target; /* Its place in the index. */
  bool is_to_start;
  bool inherited; /* Private. */
} BlockPointer;

typedef void (*BlockPointerVisitor)(void *self, const BlockPointer *pointers, size_t count);

/* In order of their own addresses. One that is inherited counts only if `predates_fork` is set for
 * its target. False if some could not be read. */
bool block_pointers_visit(const Image *image, const ScanInfo *info, const BlockIndex *index,
                          const bool *predates_fork, BlockPointerVisitor visit, void *self);

#endif
