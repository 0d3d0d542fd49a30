/* Which module of a running process serves malloc, and where glibc has that code. */
#ifndef HEAPLEDGER_CONTROL_MAPPED_MALLOC_H
#define HEAPLEDGER_CONTROL_MAPPED_MALLOC_H

#include "common/scan/scanner.h"
#include "control/mapped_modules.h"

typedef struct {
  const MappedModule *module; /* NULL if there is no malloc. */
  bool is_glibc;
  GlibcPlace glibc;
} MappedMalloc;

MappedMalloc mapped_malloc_find(const GPtrArray *modules);

#endif
