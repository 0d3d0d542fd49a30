/* Why reading the interpreter's memory does not fault.
 *
 * All that is read hangs from the calling thread's own state: its chain of frames, and the code
 * objects, names and globals that those frames keep alive. CPython keeps that chain sound wherever
 * it calls out to allocate or to run an extension, since tracemalloc and faulthandler follow it
 * from there. Only the thread itself changes it. So what matters is where the event comes from.
 *
 * - CHAIN_SOUND: from CPython's allocator, or by CPython's own calls from the loop that runs
 *   bytecode. Every pointer leads to living memory. The one exception is that 3.11 unmaps a frame
 *   that is still current, and guard_forget() hears of that first.
 * - CHAIN_LENT: by plain calls from that loop through an extension. It is sound for an allocation,
 *   but doubted for a free, since greenlet makes one in mid-switch.
 * - CHAIN_UNREAD: from a signal handler, which can find a frame half made. Nothing is read.
 * - CHAIN_DOUBTED: from anywhere else. The native stack may be cut short of the loop, or another
 *   thread may have deleted this one's state. No earlier event is relied on: the kernel vouches for
 *   each page just before it is read, as it does for a doubtful native frame. Only a pointer that
 *   is wild, into a page that another thread unmaps between the two, could get past that.
 *
 * An interpreter that shuts down frees the states of its daemon threads. No walk begins after that
 * (python_thread), and lifecycle/python_end.c waits for those under way when the first object is
 * freed. A state can go just before. A walk then reads freed memory of malloc's, as CPython's own
 * take_gil() would, which faults only if malloc has unmapped it within those few instructions.
 *
 * The pages of a sound chain are vouched for too, but only once. That is for a vendor's build whose
 * layout is not its version's. */
#ifndef HEAPLEDGER_PYTHON_GUARD_H
#define HEAPLEDGER_PYTHON_GUARD_H

#include "stack/walk.h"

typedef enum { CHAIN_SOUND, CHAIN_LENT, CHAIN_UNREAD, CHAIN_DOUBTED, CHAIN_KINDS } ChainKind;

/* What the native frames of the last walk say. */
ChainKind guard_judge(const Walker *walker);

/* A "page" here is the smallest that any system has. */
enum { GUARD_PAGES = 4096, FRESH_PAGES = 16 };

/* Their numbers, inverted. While `this_thread.fresh_pages` is set, only those count. */
extern HIDDEN _Atomic uintptr_t *guard_pages;

/* Once for each interpreter. Returns false if there is no memory. */
bool guard_start(void);

bool guard_ask_kernel(uintptr_t address);

/* Whether `address` is that of a whole word, which can be read. */
ALWAYS_INLINE bool guard_allows(uintptr_t address) {
  uintptr_t page = address / SMALLEST_PAGE_BYTES;
  if (unlikely(address % sizeof address)) return false;
  return likely(!this_thread.fresh_pages && atomic_load_explicit(&guard_pages[page % GUARD_PAGES],
                                                                 memory_order_relaxed) == ~page) ||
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
