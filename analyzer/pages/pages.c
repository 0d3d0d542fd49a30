#include "pages/pages.h"

/* A zone is saved in about as much room as so many blocks. */
enum { ROWS_PER_ZONE = 2048 };

Pages pages_new(const Process *process, const Pages *parents) {
  return (Pages){page_tally_new(process, parents ? parents->tally : NULL), neighbours_new(), 0};
}

void pages_clear(Pages *pages) {
  page_tally_free(pages->tally);
  neighbours_free(pages->neighbours);
}

void pages_note(Pages *pages, const ProcessState *state, const Note *note) {
  if (note->kind == NOTE_TRIM) page_tally_trim(pages->tally);
  if (note->kind == NOTE_ARENA_GONE) page_tally_drop_arena(pages->tally, note->block);
  if (note->kind != NOTE_RSS) return;
  const RssSample *rss = &state->figures.rss;
  Budget budget = {rss->resident_bytes, rss->file_bytes, pages->outside_bytes};
  CandidatePages candidates = candidates_now(pages->tally, state);
  budget_learn(&budget, &candidates);
  pages->outside_bytes = budget.outside_bytes;
}

uint64_t pages_weight(const Pages *pages) {
  const PageTally *tally = pages->tally;
  return ((uint64_t)tally->zones.all->len + (tally->objects ? tally->objects->zones.all->len : 0)) *
         ROWS_PER_ZONE;
}

void pages_archive(Pages *pages, const Analysis *analysis, Archive *archive) {
  page_tally_archive(pages->tally, analysis, archive);
  neighbours_archive(pages->neighbours, stacks_count(analysis->code->stacks), archive);
  ARCHIVE(archive, pages->outside_bytes);
}
