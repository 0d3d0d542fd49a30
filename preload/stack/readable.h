/* Which stack memory a walk may read. Unwind information can be wrong and BP can be anything, so a
 * page counts only once it has held a real frame; until then the kernel is asked. */
#ifndef HEAPLEDGER_STACK_READABLE_H
#define HEAPLEDGER_STACK_READABLE_H

#include "state/state.h"

enum { KNOWN_PAGES = 256 };

typedef struct {
  uintptr_t low, high;          /* An unbroken run of such pages, on the stack walked last. */
  uintptr_t pages[KNOWN_PAGES]; /* Others too, so that switching stacks needs no system call. */
} ReadablePages;

bool readable_word(const ReadablePages *readable, uintptr_t address);

/* Notes that the word at `address` belongs to a real frame. */
void readable_note(ReadablePages *readable, uintptr_t address);
/* Notes that one frame reaches from `low` up to `high`. */
void readable_note_frame(ReadablePages *readable, uintptr_t low, uintptr_t high);

/* As kernel_copy(), but only the pages that cannot be read turn to zeros. */
void readable_copy(uint8_t *copy, uintptr_t start, uintptr_t bytes);

#endif
