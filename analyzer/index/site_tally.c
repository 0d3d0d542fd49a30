#include "index/site_tally.h"

#include "replay/stack_rows.h"

struct SiteTally {
  SiteVisitor visit;
  void *self;
  bool for_mappings;
  const Moment *stop;
  StackRows rows;
};

SiteTally *site_tally_new(SiteVisitor visit, void *self) {
  SiteTally *tally = g_new(SiteTally, 1);
  *tally = (SiteTally){.visit = visit, .self = self};
  stack_rows_init(&tally->rows, sizeof(SiteTotals));
  return tally;
}

SiteTally *site_tally_new_for_mappings(SiteVisitor visit, void *self) {
  SiteTally *tally = site_tally_new(visit, self);
  tally->for_mappings = true;
  return tally;
}

void site_tally_stop_at(SiteTally *tally, const Moment *moment) { tally->stop = moment; }

void site_tally_free(SiteTally *tally) {
  stack_rows_clear(&tally->rows);
  g_free(tally);
}

static SiteTotals *totals_of(SiteTally *tally, const Block *block) {
  return stack_rows_get(&tally->rows, block->stack);
}

static void on_allocate(void *state, const Process *process, const Block *block) {
  site_totals_allocate(totals_of(state, block), process, block);
}

static void on_release(void *state, const Process *process, const Block *block,
                       const Release *release) {
  site_totals_release(totals_of(state, block), process, block, release);
}

static void on_map(void *state, const Process *process, const Block *block) {
  if (block->heap != HEAP_MMAP) return;
  site_totals_add(totals_of(state, block), &process->mmap_totals, process, block);
}

static void on_unmap(void *state, const Process *process, const Block *block,
                     const Release *release) {
  if (block->heap != HEAP_MMAP) return;
  site_totals_remove(totals_of(state, block), &process->mmap_totals, process, block, release);
}

static void visit_all(SiteTally *tally, const Process *process) {
  for (size_t i = 0; i < stack_rows_count(&tally->rows); i++) {
    StackId stack = NO_STACK;
    SiteTotals *totals = stack_rows_at(&tally->rows, i, &stack);
    site_totals_note_peak(totals, tally->for_mappings ? &process->mmap_totals : &process->totals);
    tally->visit(tally->self, process, stack, totals);
  }
}

static void *on_begin(void *self, const Process *process G_GNUC_UNUSED,
                      const Live *live G_GNUC_UNUSED) {
  SiteTally *tally = self;
  stack_rows_enter(&tally->rows);
  return tally;
}

static void on_moment(void *state, const Process *process, const Live *live G_GNUC_UNUSED,
                      size_t index G_GNUC_UNUSED) {
  visit_all(state, process);
}

static void on_end(void *state, const Process *process, const Live *live G_GNUC_UNUSED) {
  SiteTally *tally = state;
  if (!tally->stop) visit_all(tally, process);
  stack_rows_leave(&tally->rows);
}

Observer site_tally_observer(SiteTally *tally) {
  return (Observer){.self = tally,
                    .unfiltered = tally->for_mappings,
                    .ignores_malloc = tally->for_mappings,
                    .begin = on_begin,
                    .end = on_end,
                    .allocate = tally->for_mappings ? on_map : on_allocate,
                    .release = tally->for_mappings ? on_unmap : on_release,
                    .moments = tally->stop,
                    .moment_count = tally->stop != NULL,
                    .moment = on_moment};
}
