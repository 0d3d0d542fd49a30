/* A page that shows whether a forked child has descendants that still share its memory, however
 * they were made. It is written once, and so is the child's alone unless one of them lives. */
#ifndef HEAPLEDGER_LIFECYCLE_OWN_PAGE_H
#define HEAPLEDGER_LIFECYCLE_OWN_PAGE_H

#include <stdint.h>

void own_page_after_fork(void);

/* 0 if this image was not forked, or is too many forks away from a program's start. */
uint64_t own_page(void);

#endif
