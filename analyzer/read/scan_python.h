/* What a scan says of a CPython in the process. */
#ifndef HEAPLEDGER_READ_SCAN_PYTHON_H
#define HEAPLEDGER_READ_SCAN_PYTHON_H

#include "read/image.h"

typedef struct {
  void *self;
  /* An object that the collector tracks, by the address of its two links. An immortal one has 0
   * references. */
  void (*tracked)(void *self, uint64_t head, uint32_t references);
  /* The end of a block that holds nothing: a list's unused slots, or the instructions of code. */
  void (*spare_slots)(void *self, uint64_t owner, uint64_t start, uint64_t bytes);
  /* The word at `address` is the value of a global, such as "app.cache". */
  void (*global)(void *self, uint64_t address, const char *name);
} PythonVisitor;

void scan_python_visit(const Image *image, const ScanInfo *info, const PythonVisitor *visitor);

#endif
