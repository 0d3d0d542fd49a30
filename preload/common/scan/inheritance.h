/* A forked child shares with its parent every page that neither has written to since. Such a page
 * cannot point at a block that the child has allocated, so its scan at exit leaves those out. */
#ifndef HEAPLEDGER_SCAN_INHERITANCE_H
#define HEAPLEDGER_SCAN_INHERITANCE_H

#include "common/scan/state.h"

/* Sets `scan->changes_only`, if that is both sound and worth it. */
void inheritance_decide(Scanner *scan);

/* In the `page_entries` of a batch, sets ENTRY_INHERITED for each page that is left out. */
void inheritance_mark(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages);
enum { ENTRY_INHERITED = 2 };

#endif
