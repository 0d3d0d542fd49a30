/* The uncommon steps of a walk: a new return address, a page not seen before, an odd frame. */
#ifndef HEAPLEDGER_STACK_CAREFUL_H
#define HEAPLEDGER_STACK_CAREFUL_H

#include "stack/walker.h"

/* As a word's slot, with the value 0, it makes a check fail. */
extern HIDDEN const uintptr_t never_matches;

/* Ends a stack in a way that no later walk reuses. Returns the new end. */
FreshWord *end_with(FreshWord *next, uint32_t frame);

/* Adds the frame and steps to its caller. Returns false if the stack ends with what it added. */
bool step_carefully(Walker *walker, WalkPosition *at);

#endif
