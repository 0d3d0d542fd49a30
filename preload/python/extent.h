/* Which code is CPython's own. In `python3` or libpython that is the whole module.
 *
 * A host that links it statically has it in a few unbroken runs, since the linker keeps an
 * archive's code together in each kind of section. If the host exports all its functions, as with
 * the flags that CPython asks for, then a run reaches from one function named Py* or _Py* to the
 * next with no other export between. What cannot be told is taken to be the host's. */
#ifndef HEAPLEDGER_PYTHON_EXTENT_H
#define HEAPLEDGER_PYTHON_EXTENT_H

#include "stack/modules.h"

/* There is at most one for each of .text.unlikely, .text.hot and so on. */
enum { MOST_RUNS = 16 };

typedef struct {
  unsigned count;
  Span runs[MOST_RUNS];
} Extent;
extern HIDDEN Extent python_extent;

/* Once for each interpreter. `is_alone` if the module holds nothing else. */
void extent_find(const Module *module, bool is_alone);

/* A return address may be the first byte after its function. */
ALWAYS_INLINE bool extent_holds(uintptr_t address) {
  if (likely(span_has(python_extent.runs[0], address - 1))) return true;
  for (unsigned i = 1; i < python_extent.count; i++)
    if (span_has(python_extent.runs[i], address - 1)) return true;
  return false;
}

#endif
