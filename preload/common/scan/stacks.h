/* Finds the stacks that glibc made for threads, including those that it keeps for reuse. */
#ifndef HEAPLEDGER_SCAN_STACKS_H
#define HEAPLEDGER_SCAN_STACKS_H

#include "common/scan/state.h"

/* Emits those that it is sure of. A stack that it misses is taken for plain memory, all a root. */
void stacks_emit(Scanner *scan);

/* Where the stack begins that the thread with this descriptor was given, whoever made it. 0 for the
 * main thread, and if `stack_pointer` is on another. */
uint64_t stack_start_of(Scanner *scan, uint64_t descriptor, uint64_t stack_pointer);

#endif
