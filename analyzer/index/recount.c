#include "index/recount.h"

#include "analysis/classifier.h"
#include "base/hash.h"
#include "index/account.h"

typedef enum { RECOUNT_TALLY, RECOUNT_WINDOWS, RECOUNT_LEVELS, RECOUNT_PARTS } RecountPart;

typedef struct {
  Analysis *analysis;
  const Process *process;
  RecountPart part; /* The one that is being saved or loaded. */
  bool with_changes;
  GArray *rows;
  Account account;
  Tally tally;
} Recount;

uint64_t selection_hash(Analysis *analysis, const GArray *bins, bool with_categories) {
  Filter *filter = analysis->filter;
  uint64_t hash =
      hash_step(hash_step(0, filter_options(filter)->min_size), filter_options(filter)->size_limit);
  for (HeapId heap = HEAP_FIRST_DECLARED; heap < analysis->heaps->len; heap++)
    if (filter_selects_heap(filter, heap)) hash = hash_step(hash, heap);
  FOR_EACH_ROW(row, bins) {
    if (!filter_selects_bin(filter, &row->bin)) continue;
    hash = hash_step(hash, (uint64_t)row->id << 32 |
                               (with_categories ? category_of(analysis, &row->bin) : 0));
  }
  return hash;
}

static void on_allocate(void *self, const ProcessState *state, const Block *block,
                        LabelId label G_GNUC_UNUSED) {
  Recount *recount = self;
  Amount amount = block_amount(state->process, block);
  tally_allocate(&recount->tally, block, amount);
  account_allocate(&recount->account, state, block, amount);
}

static void on_release(void *self, const ProcessState *state, const Block *block,
                       const Release *release) {
  Recount *recount = self;
  Amount amount = block_amount(state->process, block);
  tally_release(&recount->tally, block, release, amount);
  account_release(&recount->account, block, amount);
}

static void on_note(void *self, const ProcessState *state G_GNUC_UNUSED, const Note *note) {
  if (note->kind == NOTE_TIME) account_read_levels(&((Recount *)self)->account);
}

static void archive_part(void *self, Archive *archive) {
  Recount *recount = self;
  if (recount->part == RECOUNT_TALLY)
    tally_rows_archive(recount->rows, recount->analysis, archive);
  else if (recount->part == RECOUNT_LEVELS)
    levels_archive(recount->account.levels, recount->analysis, archive);
  else if (archive->loading && !recount->with_changes)
    windows_archive_totals(recount->account.windows, archive);
  else
    windows_archive(recount->account.windows, recount->process->figures.bin_limit, archive);
}

static void clear_results(Recount *recount) {
  g_clear_pointer(&recount->rows, g_array_unref);
  account_clear(&recount->account);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recount, clear_results)

static void count(Recount *recount, Point until) {
  const ProcessState *state =
      index_seek(recount->analysis, recount->process, process_start(recount->process));
  recount->account = account_new(state, true);
  recount->tally = tally_new(state->live);
  index_play(recount->analysis, until,
             &(Observer){recount, .filtered = true, .allocate = on_allocate, .release = on_release,
                         .note = on_note},
             1);
  account_finish(&recount->account);
  recount->rows = tally_rows(&recount->tally, state->live);
  tally_clear(&recount->tally);
}

/* It has at least `part`. */
static Recount recount(Analysis *analysis, const Process *process, Point until, RecountPart part,
                       bool with_changes) {
  static const char *const topics[RECOUNT_PARTS] = {"tally", "windows", "levels"};
  g_autoptr(GArray) bins = index_bins(analysis, process);
  uint64_t detail = selection_hash(analysis, bins, true);
  Recount result = {analysis,
                    process,
                    part,
                    with_changes,
                    tally_rows_new(),
                    .account = {windows_new(process->figures.first_bin, process_start(process)),
                                levels_new(process)}};
  if (index_recall(analysis, process, (Memo){topics[part], detail, until}, archive_part, &result))
    return result;

  clear_results(&result);
  count(&result, until);
  for (result.part = 0; result.part < RECOUNT_PARTS; result.part++)
    index_remember(analysis, process, (Memo){topics[result.part], detail, until}, archive_part,
                   &result);
  return result;
}

GArray *recount_tally(Analysis *analysis, const Process *process, Point until) {
  g_auto(Recount) result = recount(analysis, process, until, RECOUNT_TALLY, false);
  return g_steal_pointer(&result.rows);
}

Windows *recount_windows(Analysis *analysis, const Process *process, Point until,
                         bool with_changes) {
  g_auto(Recount) result = recount(analysis, process, until, RECOUNT_WINDOWS, with_changes);
  return g_steal_pointer(&result.account.windows);
}

Levels *recount_levels(Analysis *analysis, const Process *process) {
  g_auto(Recount) result = recount(analysis, process, process->figures.now, RECOUNT_LEVELS, false);
  return g_steal_pointer(&result.account.levels);
}
