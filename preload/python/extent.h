/* Which code is CPython's own. In `python3` or libpython that is the whole module.
 *
 * A host that links it statically has it in a few unbroken runs, since the linker keeps an
 * archive's code together in each kind of section. If the host exports all its functions, as with
 * the flags that CPython asks for, then a run reaches from one function named Py* or _Py* to the
 * next with no other export between. What cannot be told is taken to be the host's. */
#ifndef HEAPLEDGER_PYTHON_EXTENT_H
#define HEAPLEDGER_PYTHON_EXTENT_H

#include "stack/modules.h"

/* Once for each interpreter. `is_alone` if the module holds nothing else. */
void extent_find(const Module *module, bool is_alone);

bool extent_holds(uintptr_t address);

#endif
