/* The modules that are defined in the trace. The caller lets one thread in at a time. */
#ifndef HEAPLEDGER_STACK_MODULES_H
#define HEAPLEDGER_STACK_MODULES_H

#include "common/os/text.h"
#include "host/loader.h"

typedef struct {
  const struct link_map *handle;
  Span span;
  uintptr_t bias;
  uint32_t number;
} Module;

/* There are none if its headers are not in memory. Any thread may ask. */
Segments module_segments(const LoadedModule *loaded);

void modules_start(void);

/* Has `watcher` called for each module that is defined from now on. */
void modules_watch(void (*watcher)(const Module *module));

/* Defines the module in the trace if it is new. Returns NULL if it cannot. */
const Module *modules_get(const LoadedModule *loaded);

/* Forgets the module whose handle is `block`, and returns where it was; or an empty span. */
Span modules_remove(const void *block);

/* Adds the absolute path of the main program. */
void modules_add_program_path(Text *path);

#endif
