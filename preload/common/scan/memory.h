/* Reads the process's memory, with no risk of a fault. */
#ifndef HEAPLEDGER_SCAN_MEMORY_H
#define HEAPLEDGER_SCAN_MEMORY_H

#include "common/scan/state.h"

/* Returns 0, or a negative errno if no way to read is left. Close it either way. */
int memory_open(Scanner *scan);
void memory_close(Scanner *scan);

/* Call it once the mappings are known, and before any of the following. */
void memory_prepare(Scanner *scan);

/* Fills `page_states` for up to PAGE_BATCH pages. A page with no contents of the process's own (an
 * absent one, or an unchanged page of a file) gets 0 in `page_entries`, and any other 1. */
void memory_page_states(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages);

/* Returns up to PIECE_BYTES of whole pages that have contents, valid until the next call. `bytes`
 * becomes how many could be read, which may be none. */
const uint64_t *memory_read(Scanner *scan, const Mapping *mapping, uint64_t address, size_t *bytes);

/* The same for one page, or NULL if it has no contents or cannot be read. */
const uint64_t *memory_read_page(Scanner *scan, const Mapping *mapping, uint64_t address);

/* Notes the states of a mapping's pages, and maybe copies them, at `place`: memory_kept_bytes() of
 * zeros, aligned for a word. */
void memory_keep(Scanner *scan, Mapping *mapping, uint8_t *place, bool with_contents);
size_t memory_kept_bytes(uint64_t mapping_bytes, bool with_contents);

/* From now on the answers come from what was kept, and from the twin that /proc shows there. */
bool memory_turn_to_twin(Scanner *scan, const char *directory);

/* Copies up to a page from anywhere. Returns the bytes that it could, or a negative errno. */
long memory_copy(Scanner *scan, void *to, uint64_t address, size_t bytes);

#endif
