/* The size of a page is known only at run time: aarch64 kernels use 4, 16 or 64 KiB.
 *
 * Use page_bytes() for whatever the kernel or the loader rounds. SMALLEST_PAGE_BYTES suits a stride
 * that must miss no page, and LARGEST_PAGE_BYTES a variable that must have its pages to itself. */
#ifndef HEAPLEDGER_ARCH_PAGES_H
#define HEAPLEDGER_ARCH_PAGES_H

#include "arch.h"

enum { SMALLEST_PAGE_SHIFT = 12, SMALLEST_PAGE_BYTES = 1 << SMALLEST_PAGE_SHIFT };

static inline uintptr_t page_bytes(void) { return arch_page_bytes(); }
static inline uintptr_t page_down(uintptr_t address) { return address & -page_bytes(); }
static inline uintptr_t page_up(uintptr_t address) { return page_down(address + page_bytes() - 1); }

#endif
