/* The ids of the `allocation` table, for an observer that is `unfiltered`: it numbers the blocks in
 * the order of the replay. With no filter at all those are the blocks of every heap. */
#ifndef HEAPLEDGER_TABLES_NUMBERING_H
#define HEAPLEDGER_TABLES_NUMBERING_H

#include "replay/replay.h"

typedef struct {
  const Analysis *analysis;
  bool every_block;
  uint64_t count;
  const Live *live; /* A forked child shares it, and so its slots, with its parent. */
  Vector ids;       /* uint64_t, by live_slot(). */
} Numbering;

void numbering_init(Numbering *numbering, const Analysis *analysis);
void numbering_clear(Numbering *numbering);

/* The observer's `begin`. Its `self` must start with a Numbering. */
void *numbering_begin(void *self, const Process *process, const Live *live);

/* Gives a new block its id; or returns 0 if it has no row. */
uint64_t numbering_add(Numbering *numbering, const Block *block);

/* The id of one of the process's own live blocks, or 0. */
uint64_t numbering_own(Numbering *numbering, const Block *block);

/* The same, but the block may be inherited. */
uint64_t numbering_find(Numbering *numbering, const Block *block);

#endif
