/* Which module holds an address. A hook may ask, since no lock of the loader's is taken.
 *
 * From 2.35 on, glibc answers. Before that the only public way is dl_iterate_phdr(), whose lock a
 * thread may hold while it waits for the one that is in our hook. So there we read the loader's
 * list of modules ourselves, and hold up its frees meanwhile: it unlinks an entry before it frees
 * it. That list lacks the modules of other namespaces. */
#ifndef HEAPLEDGER_HOST_LOADER_H
#define HEAPLEDGER_HOST_LOADER_H

#include "state/state.h"

#include <link.h>

typedef struct {
  struct link_map *handle;
  Span span;
  const void *unwind_index; /* Its .eh_frame_hdr, or NULL. */
} LoadedModule;

typedef struct {
  const ElfW(Phdr) * first, *end;
  uintptr_t bias;
} Segments;

/* Once for each program. Returns false if no module will ever be found. */
bool loader_inspect(void);

/* All zeros if no module holds the address. */
LoadedModule loader_module_at(uintptr_t address);
/* The same, always by the list. */
LoadedModule loader_search_list(uintptr_t address);

/* Must precede each free that the loader makes. */
void loader_before_free(void);
void loader_after_fork(void);

#endif
