/* Which module of a running process serves malloc, and where glibc has that code. */
#ifndef HEAPLEDGER_CONTROL_MAPPED_MALLOC_H
#define HEAPLEDGER_CONTROL_MAPPED_MALLOC_H

#include "common/allocators/entry_points.h"
#include "common/scan/scanner.h"
#include "control/mapped_modules.h"

typedef struct {
  const MappedModule *module; /* NULL if there is no malloc. */
  bool is_glibc;
  GlibcPlace glibc;
} MappedMalloc;

MappedMalloc mapped_malloc_find(const GPtrArray *modules);

/* The allocator that a module has beside whichever serves malloc, or 0. */
Families mapped_hidden_allocator(const MappedModule *module);

#endif
