/* Which pool each backing block backs. A block itself only says that it backs one. */
#ifndef HEAPLEDGER_ACCOUNTING_BACKINGS_H
#define HEAPLEDGER_ACCOUNTING_BACKINGS_H

#include "replay/block.h"

typedef GHashTable Backings;

Backings *backings_new(void);

/* For each NOTE_BACKING of a replay. */
void backings_add(Backings *backings, const Block *block, HeapId pool);

/* 0 unless the block backs a pool. */
HeapId backings_pool_of(Backings *backings, const Block *block);

#endif
