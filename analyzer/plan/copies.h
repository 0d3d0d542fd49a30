/* An allocator that is compiled with its callers may be inlined in them, and no patch sees those
 * calls. The known allocators give that away by calling their cores. This is for the others. */
#ifndef HEAPLEDGER_PLAN_COPIES_H
#define HEAPLEDGER_PLAN_COPIES_H

#include "plan/parts.h"

/* The first copy of an entry point as a clause, for the caller to free; or NULL. */
char *find_inlined_entry(const Parts *parts);

#endif
