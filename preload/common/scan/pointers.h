/* Picks out and encodes the words that point where blocks can be. */
#ifndef HEAPLEDGER_SCAN_POINTERS_H
#define HEAPLEDGER_SCAN_POINTERS_H

#include "common/scan/state.h"

/* Emits the pointers among `words`, a copy of the whole pages at `address`, PIECE_BYTES at most. */
void pointers_emit(Scanner *scan, uint64_t address, const uint64_t *words, size_t bytes);

/* Moves the pointers among `words` to the front, as they are stored, and returns their number. */
size_t pointers_keep(const Scanner *scan, uint64_t *words, size_t count);

#endif
