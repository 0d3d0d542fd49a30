/* What a scan read in glibc's own structures, and what it saw of huge pages. */
#ifndef HEAPLEDGER_READ_SCAN_MALLOC_H
#define HEAPLEDGER_READ_SCAN_MALLOC_H

#include "base/address_ranges.h"
#include "read/image.h"

typedef struct {
  uint64_t address, bytes; /* Of the structure itself. */
  uint64_t top, heap_bytes;
} ScanArena;

typedef struct {
  AddressRange range;
  uint32_t arena; /* Its index. */
} ScanHeap;

typedef struct {
  uint32_t tid;
  uint64_t arena, cache; /* Their addresses, or 0. */
  uint64_t cache_bytes;
} ScanCache;

/* If glibc's structures were not found, the arrays are empty and the thresholds are 0. */
typedef struct {
  uint64_t top_pad, mmap_threshold, break_base;
  bool fixed_thresholds;
  GArray *arenas; /* ScanArena, the main one first. */
  GArray *heaps;  /* ScanHeap: those of the other arenas, each arena's newest first. */
  GArray *caches; /* ScanCache */
  GArray *cached; /* AddressRange: chunks with their headers, in no order. */
  uint64_t blank_bytes;
} ScanMalloc;

ScanMalloc *scan_malloc_read(const Image *image, const ScanInfo *info);
void scan_malloc_free(ScanMalloc *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScanMalloc, scan_malloc_free)

#endif
