#include "tables/numbering.h"

Numbering numbering_new(const Analysis *analysis) {
  const Filter *filter = analysis->filter;
  return (Numbering){.every_block = !filter_options(filter)->heap && !filter_narrows(filter)};
}

void numbering_clear(Numbering *numbering) { vector_clear(&numbering->ids); }

static uint64_t *id_of(Numbering *numbering, const ProcessState *state, const Block *block) {
  return VECTOR_AT(&numbering->ids, uint64_t, live_slot(state->live, block));
}

uint64_t numbering_add(Numbering *numbering, const ProcessState *state, const Block *block) {
  bool has_row = numbering->every_block || state_selects(state, block);
  return *id_of(numbering, state, block) = has_row ? ++numbering->count : 0;
}

uint64_t numbering_own(Numbering *numbering, const ProcessState *state, const Block *block) {
  return *id_of(numbering, state, block);
}

uint64_t numbering_find(Numbering *numbering, const ProcessState *state, const Block *block) {
  Upid owner = analysis_thread(state->analysis, state_bin(state, block)->thread)->upid;
  bool was_numbered =
      block->event != INHERITED_REMAINDER && analysis_process(state->analysis, owner)->selected;
  return was_numbered ? numbering_own(numbering, state, block) : 0;
}
