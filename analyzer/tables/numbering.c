#include "tables/numbering.h"

void numbering_init(Numbering *numbering, const Analysis *analysis) {
  const Filter *filter = analysis->filter;
  *numbering = (Numbering){.analysis = analysis,
                           .every_block = !filter_options(filter)->heap && !filter_narrows(filter)};
}

void numbering_clear(Numbering *numbering) { vector_clear(&numbering->ids); }

void *numbering_begin(void *self, G_GNUC_UNUSED const Process *process, const Live *live) {
  ((Numbering *)self)->live = live;
  return self;
}

static uint64_t *id_of(Numbering *numbering, const Block *block) {
  return VECTOR_AT(&numbering->ids, uint64_t, live_slot(numbering->live, block));
}

uint64_t numbering_add(Numbering *numbering, const Block *block) {
  bool has_row = numbering->every_block || block->flags & BLOCK_SELECTED;
  return *id_of(numbering, block) = has_row ? ++numbering->count : 0;
}

uint64_t numbering_own(Numbering *numbering, const Block *block) {
  return *id_of(numbering, block);
}

uint64_t numbering_find(Numbering *numbering, const Block *block) {
  Upid owner = analysis_thread(numbering->analysis, block->thread)->upid;
  bool was_numbered =
      block->event != INHERITED_REMAINDER && analysis_process(numbering->analysis, owner)->selected;
  return was_numbered ? numbering_own(numbering, block) : 0;
}
