/* Diverts the entry points of an allocator that is built into a module: all of them, or none. */
#ifndef HEAPLEDGER_DIVERT_PATCH_H
#define HEAPLEDGER_DIVERT_PATCH_H

#include "common/allocators/entry_points.h"
#include "common/os/text.h"

#include <link.h>

typedef struct {
  const struct link_map *handle;
  const ElfW(Phdr) * segments;
  size_t segment_count;
  const char *path;
  Families families;
} Carrier;

/* Leads each to one of `gates`. The process must have one thread, with its signals blocked. Returns
 * false, with the reason added to `why`, if it has changed nothing. */
bool patch_module(const Carrier *module, const char *gates, Text *why);

#endif
