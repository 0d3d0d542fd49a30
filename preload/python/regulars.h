/* The few addresses that may still go round through CPython's free lists. The nth is taken on n
 * frees after the one before. A steady program soon has all that it needs, and after F frees at
 * most sqrt(2 F) objects have the stack of another line.
 *
 * Interpreters with a GIL of their own race for these, which only changes who is a regular. */
#ifndef HEAPLEDGER_PYTHON_REGULARS_H
#define HEAPLEDGER_PYTHON_REGULARS_H

#include "python/cpython.h"

enum { REGULAR_BITS = 10 };

typedef struct {
  _Atomic uint32_t taken_on, turned_away;
  _Atomic uintptr_t blocks[1 << REGULAR_BITS]; /* Inverted, so as not to hold them. */
} Regulars;
extern HIDDEN Regulars regulars;

#define RELAXED(operation, ...) atomic_##operation##_explicit(__VA_ARGS__, memory_order_relaxed)

ALWAYS_INLINE bool regulars_have(uintptr_t block) {
  return RELAXED(load, &regulars.blocks[hashed_place(block, REGULAR_BITS)]) == ~block;
}

/* For a block that is being freed. Returns whether it is a regular, perhaps only from now on. */
ALWAYS_INLINE bool regulars_admit(uintptr_t block) {
  if (likely(regulars_have(block))) return true;
  uint32_t waited = RELAXED(load, &regulars.turned_away), count = RELAXED(load, &regulars.taken_on);
  RELAXED(store, &regulars.turned_away, waited < count ? waited + 1 : 0);
  if (waited < count) return false;
  RELAXED(store, &regulars.taken_on, count + 1);
  RELAXED(store, &regulars.blocks[hashed_place(block, REGULAR_BITS)], ~block);
  return true;
}

#undef RELAXED

#endif
