/* The ids of the `allocation` table, for an observer that sees every heap: it numbers the blocks in
 * the order of the walk. With no filter at all, each of them has a row. */
#ifndef HEAPLEDGER_TABLES_NUMBERING_H
#define HEAPLEDGER_TABLES_NUMBERING_H

#include "replay/state.h"

typedef struct {
  bool every_block;
  uint64_t count;
  Vector ids; /* uint64_t, by live_slot(). A forked child shares its parent's slots. */
} Numbering;

Numbering numbering_new(const Analysis *analysis);
void numbering_clear(Numbering *numbering);

/* Gives a new block its id; or returns 0 if it has no row. */
uint64_t numbering_add(Numbering *numbering, const ProcessState *state, const Block *block);

/* The id of one of the process's own live blocks, or 0. */
uint64_t numbering_own(Numbering *numbering, const ProcessState *state, const Block *block);

/* The same, but the block may be inherited. */
uint64_t numbering_find(Numbering *numbering, const ProcessState *state, const Block *block);

#endif
