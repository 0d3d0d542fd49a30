/* Finds the blocks that begin with a pointer to a C++ vtable. Such a pointer is stored only once
 * the vtable has been checked, so that no number of the program's passes for one. */
#ifndef HEAPLEDGER_SCAN_VTABLES_H
#define HEAPLEDGER_SCAN_VTABLES_H

#include "common/scan/state.h"

/* Call it once the mappings are known. Without memory for its tables, no object is found. */
void vtables_prepare(Scanner *scan);
void vtables_release(Scanner *scan);

/* Emits the objects among `words`, a copy of the whole pages at `address`, PIECE_BYTES at most. */
void objects_emit(Scanner *scan, uint64_t address, const uint64_t *words, size_t bytes);

#endif
