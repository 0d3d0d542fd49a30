/* Which root is named as the holder of a block that several lead to. */
#ifndef HEAPLEDGER_LEAKS_ROOT_RANKS_H
#define HEAPLEDGER_LEAKS_ROOT_RANKS_H

#include "leaks/retention.h"

/* The ranks for marking_from_roots(), as a HUGE_ARRAY. It needs the graph and the roots. */
uint8_t *rank_roots(const Retention *retention);

#endif
