#include "common/scan/inheritance.h"

#include "common/format/glibc.h"
#include "common/scan/memory.h"
#include "common/scan/peek.h"

/* A whole scan needs no help from the parent's, so it is made unless it costs this many times
 * more. */
enum { MOST_COST_FACTOR = 5 };

/* Pages that the kernel merges (KSM) are shared again after they were written to. */
static bool shows_changes(const Mapping *mapping) {
  uint32_t kind = mapping->flags & (MAPPING_TARGET | MAPPING_SHARED | MAPPING_FILE);
  return kind == MAPPING_TARGET && !mapping->mergeable;
}

/* While a child of its own lives, the pages that it has changed are shared too. */
static bool has_own_changes_to_itself(Scanner *scan) {
  uint64_t page = scan->request->own_page;
  const Mapping *mapping = page ? mapping_at(scan, page) : NULL;
  if (!mapping) return false;
  memory_page_states(scan, mapping, page, 1);
  return scan->page_states[0] == PAGE_RESIDENT;
}

void inheritance_decide(Scanner *scan) {
  uint64_t all = 0;
  uint64_t unchanged = 0;
  for (const Mapping *mapping = scan->mappings; mapping < scan->mappings + scan->mapping_count;
       mapping++) {
    if (mapping->written) all += mapping->occupied;
    if (shows_changes(mapping)) unchanged += mapping->shared_bytes;
  }
  /* A thread that runs could fork, and the twin of an earlier scan may be half gone. */
  scan->changes_only = (all - unchanged) * MOST_COST_FACTOR < all && scan->frozen &&
                       scan->outcome.stream == STREAM_FIRST_SCAN && has_own_changes_to_itself(scan);
}

/* The first word of an arena's heap is how a reader knows that the heap is no root. */
void inheritance_mark(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages) {
  if (!scan->changes_only || !shows_changes(mapping)) return;
  for (size_t i = 0; i < pages; i++, address += SCAN_PAGE_BYTES)
    if (scan->page_entries[i] && scan->page_states[i] == PAGE_SHARED && address % GLIBC_HEAP_BYTES)
      scan->page_entries[i] = ENTRY_INHERITED;
}
