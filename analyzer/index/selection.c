#include "index/selection.h"

#include "analysis/classifier.h"
#include "index/parts.h"
#include "index/recount.h"
#include "index/subset_peaks.h"

/* A block that backs a selected pool leaves the selection, which no bin shows. */
static Grain grain_in(const Analysis *analysis, const Process *process) {
  bool hides_backings =
      filter_heap_kind(analysis->filter) == ON_POOLS && process->figures.traits & NESTS_POOLS;
  return hides_backings ? GRAIN_BLOCK : filter_grain(analysis->filter);
}

static HeapKind selected_kind(const Analysis *analysis) {
  return filter_heap_kind(analysis->filter);
}

/* ---- Tallies --------------------------------------------------------------------------------- */

static GArray *keep_selected(Analysis *analysis, GArray *rows) {
  guint kept = 0;
  FOR_EACH_ROW(row, rows) {
    bool is_empty = !row->counts.allocated.blocks && !row->counts.live.blocks;
    if (!is_empty && filter_selects_bin(analysis->filter, &row->bin))
      *tally_row(rows, kept++) = *row;
  }
  return g_array_set_size(rows, kept);
}

GArray *index_bins_at(Analysis *analysis, const Process *process, Point point) {
  if (points_hold_the_same(point, process->figures.now)) return index_bins(analysis, process);
  const ProcessState *state = index_visit(analysis, process, point);
  return tally_rows(&playhead_books(analysis->index->playhead)->tally, state->live);
}

GArray *index_tally(Analysis *analysis, const Process *process, Point point) {
  bool by_block = grain_in(analysis, process) == GRAIN_BLOCK;
  return keep_selected(analysis,
                       (by_block ? recount_tally : index_bins_at)(analysis, process, point));
}

static GArray *count_live_blocks(const ProcessState *state) {
  g_auto(Tally) tally = tally_new(state->live);
  LiveIterator blocks = live_blocks(state->live, LIVE_OWN);
  for (const Block *block; (block = state_next_selected(state, &blocks));)
    amount_add(&VECTOR_AT(&tally.counts, Counts, block->bin - tally.first)->live,
               block_amount(state->process, block));
  return tally_rows(&tally, state->live);
}

GArray *selection_live(const ProcessState *state) {
  Analysis *analysis = state->analysis;
  Tally *tally = &playhead_books(analysis->index->playhead)->tally;
  bool by_block = grain_in(analysis, state->process) == GRAIN_BLOCK;
  return keep_selected(analysis,
                       by_block ? count_live_blocks(state) : tally_rows(tally, state->live));
}

/* NULL if the point is no window's end or high point. */
static GArray *live_by_windows(Analysis *analysis, const Process *process, Point point) {
  g_autoptr(Windows) windows = results_windows(analysis, process, selected_kind(analysis));
  size_t last = 0, count = windows_count(windows);
  while (last < count && !point_is_covered(point, windows_at(windows, last)->end)) last++;
  bool is_end = last < count && points_hold_the_same(point, windows_at(windows, last)->end);
  if (!is_end &&
      (last == count || !points_hold_the_same(point, windows_at(windows, last)->high.point)))
    return NULL;
  GArray *rows = index_bins(analysis, process);
  FOR_EACH_ROW(row, rows) row->counts = (Counts){0};
  for (size_t i = 0; i <= last && rows->len; i++)
    FOR_EACH_CHANGE(change, windows, i)
      amount_add(&tally_row(rows, change->group - windows->first_group)->counts.live,
                 i < last || is_end ? change->net : change->at_high);
  return rows;
}

GArray *index_live(Analysis *analysis, const Process *process, Point point) {
  Grain grain = grain_in(analysis, process);
  HeapKind kind = selected_kind(analysis);
  if (grain == GRAIN_BLOCK) return selection_live(index_visit(analysis, process, point));
  bool is_heaps_peak = points_hold_the_same(point, process->figures.totals[kind].peak.point);
  bool by_groups = grain < GRAIN_BIN && !classifier_uses_thread_names(analysis->classifier);
  if (is_heaps_peak && by_groups)
    return keep_selected(analysis, index_heap_peak(analysis, process, kind));
  GArray *rows = by_groups && !process_can_reach(process, point)
                     ? live_by_windows(analysis, process, point)
                     : NULL;
  return rows ? keep_selected(analysis, rows) : index_tally(analysis, process, point);
}

GArray *index_measure(Analysis *analysis, const Process *process, Point point, Measure measure) {
  if (measure == MEASURE_PEAK) point = index_peak(analysis, process, point).point;
  return (measure == MEASURE_PEAK || measure == MEASURE_LIVE ? index_live : index_tally)(
      analysis, process, point);
}

uint64_t index_filter_hash(Analysis *analysis, const Process *process) {
  if (filter_is_unset(analysis->filter)) return 0;
  g_autoptr(GArray) bins = index_bins(analysis, process);
  return selection_hash(analysis, bins, false) | 1;
}

void index_classify(Analysis *analysis) {
  index_update(analysis, NULL);
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  for (guint i = 0; i < processes->len; i++) {
    g_autoptr(GArray) bins = index_bins(analysis, processes->pdata[i]);
    FOR_EACH_ROW(row, bins)
      if (row->bin.heap != NO_HEAP) category_of(analysis, &row->bin);
  }
}

/* ---- Peaks ----------------------------------------------------------------------------------- */

static Peak find_peak(Analysis *analysis, const Process *process, Point until) {
  Grain grain = grain_in(analysis, process);
  Peak peak = process->figures.totals[selected_kind(analysis)].peak;
  if (grain == GRAIN_HEAP_KIND) {
    if (point_is_covered(peak.point, until)) return peak;
    return index_seek(analysis, process, until)->figures.totals[selected_kind(analysis)].peak;
  }
  if (grain == GRAIN_GROUP) {
    g_autoptr(GArray) found = subset_peaks(analysis, process, until, NO_CATEGORY);
    return found->len ? g_array_index(found, SubsetPeak, 0).peak
                      : (Peak){.point = process_start(process)};
  }
  g_autoptr(Windows) windows = recount_windows(analysis, process, until, false);
  return windows_count(windows) ? windows_at(windows, windows_highest(windows))->high
                                : (Peak){.point = process_start(process)};
}

Peak index_peak(Analysis *analysis, const Process *process, Point until) {
  Entry *entry = entry_of(analysis, process);
  if (!until.ended) return find_peak(analysis, process, until);
  if (!entry->has_peak) entry->peak = find_peak(analysis, process, until);
  entry->has_peak = true;
  return entry->peak;
}

Totals index_totals(Analysis *analysis, const Process *process) {
  Point end = process->figures.now;
  if (grain_in(analysis, process) == GRAIN_HEAP_KIND)
    return process->figures.totals[selected_kind(analysis)];
  g_autoptr(GArray) rows = index_tally(analysis, process, end);
  Counts sum = tally_rows_sum(rows);
  return (Totals){sum.allocated, sum.live, counts_frees(&sum), sum.temporary.blocks,
                  index_peak(analysis, process, end)};
}

/* ---- Over time ------------------------------------------------------------------------------- */

static bool has_own_levels(const Analysis *analysis, const Process *process) {
  return grain_in(analysis, process) == GRAIN_HEAP_KIND &&
         !classifier_has_rules(analysis->classifier);
}

Levels *index_levels(Analysis *analysis, const Process *process) {
  bool ignores_rules = process_is_folded(process) && classifier_has_rules(analysis->classifier) &&
                       grain_in(analysis, process) == GRAIN_HEAP_KIND &&
                       !classifier_uses_thread_names(analysis->classifier);
  if (ignores_rules)
    analysis_warn_of_fold(
        analysis, process,
        "its timeline has the categories that it declared, and not those of --rules");
  Levels *levels = ignores_rules || has_own_levels(analysis, process)
                       ? index_heap_levels(analysis, process, selected_kind(analysis))
                       : recount_levels(analysis, process);
  for (uint32_t i = TOTAL_LEVEL; i < levels->all->len; i++)
    if (levels_at(levels, i)->kind == LEVEL_CATEGORY)
      category_tree_use(analysis->categories, levels_at(levels, i)->subject);
  return levels;
}

GArray *index_category_peaks(Analysis *analysis, const Process *process, CategoryId only) {
  GArray *peaks = g_array_new(false, false, sizeof(CategoryPeak));
  if (!has_own_levels(analysis, process) && grain_in(analysis, process) < GRAIN_BIN &&
      !classifier_uses_thread_names(analysis->classifier)) {
    g_autoptr(GArray) found =
        subset_peaks(analysis, process, process->figures.now, only ?: ALL_CATEGORIES);
    for (guint i = 0; i < found->len; i++) {
      const SubsetPeak *subset = &g_array_index(found, SubsetPeak, i);
      g_array_append_val(
          peaks, ((CategoryPeak){subset->category, subset->peak.amount.bytes, subset->peak.point}));
    }
    return peaks;
  }
  g_autoptr(Levels) levels = index_levels(analysis, process);
  for (uint32_t i = TOTAL_LEVEL; i < levels->all->len; i++) {
    const Level *level = levels_at(levels, i);
    if (level->kind == LEVEL_CATEGORY && (!only || level->subject == only))
      g_array_append_val(peaks,
                         ((CategoryPeak){level->subject, level->peak_bytes, level->peak_point}));
  }
  return peaks;
}

static bool is_selected_group(const void *self, BinId group) {
  const GArray *selected = self;
  return g_array_index(selected, bool, group);
}

Windows *index_windows(Analysis *analysis, const Process *process, Point until) {
  Grain grain = grain_in(analysis, process);
  if (grain > GRAIN_GROUP || !until.ended) return recount_windows(analysis, process, until, true);
  Windows *windows = results_windows(analysis, process, selected_kind(analysis));
  if (grain == GRAIN_HEAP_KIND) return windows;

  g_autoptr(GArray) bins = index_bins(analysis, process);
  g_autoptr(GArray) selected =
      g_array_set_size(g_array_new(false, true, sizeof(bool)), process->figures.bin_limit);
  FOR_EACH_ROW(row, bins)
    g_array_index(selected, bool, row->id) = filter_selects_bin(analysis->filter, &row->bin);
  windows_keep_groups(windows, is_selected_group, selected);
  return windows;
}

Windows *index_heap_windows(Analysis *analysis, const Process *process, HeapKind kind,
                            Point until) {
  Filter *users = analysis->filter;
  analysis->filter = filter_new_of_kind(analysis, kind);
  Windows *windows = index_windows(analysis, process, until);
  filter_free(analysis->filter);
  analysis->filter = users;
  return windows;
}
