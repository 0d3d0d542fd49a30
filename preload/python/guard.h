/* Which of the interpreter's memory may be read. A signal handler can find its frames half made, so
 * no pointer is followed into a page until the kernel has vouched for that page. Any thread may
 * call these.
 *
 * The answer is kept until CPython's arena allocator unmaps the page. malloc can give a page back
 * unseen, but not while a block lies in it, and a sound chain of frames leads only to living
 * blocks. So a read can fault only if the chain is unsound just then, as in a signal handler that
 * allocates, and also leads into a page that was read before and that malloc has since unmapped. */
#ifndef HEAPLEDGER_PYTHON_GUARD_H
#define HEAPLEDGER_PYTHON_GUARD_H

#include "state/state.h"

/* A "page" here is the smallest that any system has. */
enum { GUARD_PAGES = 4096 };

/* Their numbers, inverted. */
extern HIDDEN _Atomic uintptr_t *guard_pages;

/* Once for each interpreter. Returns false if there is no memory. */
bool guard_start(void);

bool guard_ask_kernel(uintptr_t address);

/* Whether `address` is that of a whole word, which can be read. */
ALWAYS_INLINE bool guard_allows(uintptr_t address) {
  uintptr_t page = address / SMALLEST_PAGE_BYTES;
  if (unlikely(address % sizeof address)) return false;
  return likely(atomic_load_explicit(&guard_pages[page % GUARD_PAGES], memory_order_relaxed) ==
                ~page) ||
         guard_ask_kernel(address);
}

/* The word at `address`, or 0. */
ALWAYS_INLINE uintptr_t guarded_word(uintptr_t address) {
  return guard_allows(address) ? *(const uintptr_t *)address : 0;
}

/* Whether all of `span` can be read. */
bool guard_allows_all(Span span);

/* The interpreter is about to unmap `span`. */
void guard_forget(Span span);

#endif
