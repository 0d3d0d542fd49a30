/* The recorder's own memory, in a few regions that it lists for the scanner. */
#ifndef HEAPLEDGER_STATE_MEMORY_H
#define HEAPLEDGER_STATE_MEMORY_H

#include "common/format/container.h"
#include "state/state.h"

/* Zeroed pages that take no room until they are touched, or NULL. Any thread may call it. */
void *memory_take(size_t bytes);
/* Gives pages back to the kernel. They stay mapped, and read as zeros unless they are locked. */
void memory_discard(void *start, size_t bytes);

/* Each region in turn, and then an empty span. */
Span memory_region(size_t index);

/* Lists all regions, present and future, in `head`. */
void memory_list_in(BuffersHead *head);
/* Starts anew in a forked child. The parent's regions are unmapped unless they are `in_use`. */
void memory_after_fork(bool in_use);

#endif
