/* All that the events of one process say about its heap's pages. It is part of every checkpoint, so
 * that RSS can be explained at a moment with no scan. */
#ifndef HEAPLEDGER_PAGES_PAGES_H
#define HEAPLEDGER_PAGES_PAGES_H

#include "common/os/compiler.h"
#include "pages/estimate.h"
#include "pages/neighbours.h"
#include "replay/observer.h"

typedef struct {
  PageTally *tally;
  Neighbours *neighbours;
  uint64_t outside_bytes; /* See Budget. As of the last sample of RSS. */
} Pages;

/* `parents` are those of the process that forked it, or NULL. */
Pages pages_new(const Process *process, const Pages *parents);
void pages_clear(Pages *pages);

/* They take the blocks of every heap, inherited ones too. */
ALWAYS_INLINE void pages_allocate(Pages *pages, const Block *block, HeapKind kind, Utid thread) {
  if (kind != ON_MALLOC || !page_tally_count_among_others(pages->tally, block, 1, thread))
    page_tally_add(pages->tally, block, thread);
}

ALWAYS_INLINE void pages_release(Pages *pages, const ProcessState *state, const Block *block,
                                 HeapKind kind) {
  if ((kind == ON_MALLOC && page_tally_count_among_others(pages->tally, block, -1, 0)) ||
      page_tally_remove(pages->tally, block))
    neighbours_add(pages->neighbours, block, state_bin(state, block)->stack,
                   state->figures.now.time);
}

void pages_note(Pages *pages, const ProcessState *state, const Note *note);

uint64_t pages_weight(const Pages *pages);
void pages_archive(Pages *pages, const Analysis *analysis, Archive *archive);

#endif
