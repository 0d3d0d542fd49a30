/* What a scan says of a CPython in the process: where its arenas are, which objects its collector
 * tracks, and which pointers are the globals of its modules. */
#ifndef HEAPLEDGER_SCAN_PYTHON_H
#define HEAPLEDGER_SCAN_PYTHON_H

#include "common/scan/peek.h"

void python_begin(Scanner *scan);

/* It seldom has to read, and leaves `memory` as it is otherwise. */
bool python_page_is_arena(Peek *memory, uint64_t page);

/* Lists the tracked objects that start in a piece of memory, and the words of lists and code that
 * hold nothing. It voids `words`. */
void python_emit_tracked(Scanner *scan, uint64_t address, const uint64_t *words, size_t bytes);

void python_emit_globals(Scanner *scan);

#endif
