/* Streams the pointers of a scan, in order of their own addresses. */
#ifndef HEAPLEDGER_READ_SCAN_POINTERS_H
#define HEAPLEDGER_READ_SCAN_POINTERS_H

#include "read/image.h"

typedef struct {
  uint64_t source, target;
} Pointer;

typedef void (*PointerVisitor)(void *self, const Pointer *pointers, size_t count);

/* Hands them over a batch at a time. False if some could not be read. */
bool scan_pointers_visit(const Image *image, const ScanInfo *info, PointerVisitor visit,
                         void *self);

#endif
