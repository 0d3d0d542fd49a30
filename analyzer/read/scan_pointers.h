/* Streams the pointers of a scan, in order of their own addresses. */
#ifndef HEAPLEDGER_READ_SCAN_POINTERS_H
#define HEAPLEDGER_READ_SCAN_POINTERS_H

#include "read/image.h"

typedef struct {
  uint64_t source;
  uint64_t target; /* Its block is exact; its place there may not be. See docs/format-scans.md. */
} Pointer;

enum { MOST_SCAN_POINTERS = 1024 };

typedef struct {
  const Pointer *pointers;
  size_t count; /* MOST_SCAN_POINTERS at most. */
  /* They lie where a forked child's scan did not look, and are taken from the scan of an ancestor.
   * That is of another moment, and there the addresses of the child's blocks are those of other
   * blocks: they are evidence only of what holds the blocks that the two have in common. */
  bool inherited;
} PointerRun;

typedef struct ScanPointers ScanPointers;

ScanPointers *scan_pointers_new(const Image *image, const ScanInfo *info);
void scan_pointers_free(ScanPointers *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScanPointers, scan_pointers_free)

/* False at the end. The run lasts until the next call. */
bool scan_pointers_next(ScanPointers *source, PointerRun *run);
/* Whether some could not be read. */
bool scan_pointers_failed(const ScanPointers *source);

/* The parent's scan from which those of a child that it forked take pointers, or NULL. */
const ScanInfo *scan_lent_to_child(const Image *parent, Cut fork);

#endif
