/* Well-known pools carve objects out of larger blocks, so a lost object hides in a block that is
 * still held. Each has a variable that turns it off. The recorder does not set those, since the
 * program would see them, and would use memory otherwise than it does untraced. */
#ifndef HEAPLEDGER_LEAKS_KNOWN_POOLS_H
#define HEAPLEDGER_LEAKS_KNOWN_POOLS_H

#include "leaks/leaks.h"
#include "leaks/verdicts.h"

/* Adds a doubt and a warning for each such pool that holds memory at the point. */
void leaks_doubt_known_pools(Leaks *leaks, const Process *process, Point point,
                             const Verdicts *verdicts);

#endif
