/* What a program has told LeakSanitizer, as it bears on the blocks of a scan. */
#ifndef HEAPLEDGER_LEAKS_INTENTS_H
#define HEAPLEDGER_LEAKS_INTENTS_H

#include "replay/block_index.h"
#include "replay/state.h"

/* uint32_t: the places of the blocks that are to be ignored. Some may be repeated. */
GArray *intents_ignored_blocks(const ProcessState *state, const BlockIndex *index);

/* AddressRange, sorted and without overlaps: the regions that are roots wherever they lie. */
GArray *intents_root_regions(const ProcessState *state);

#endif
