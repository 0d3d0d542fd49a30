#include "compare/gauge.h"

#include "analysis/classifier.h"
#include "growth/trend.h"
#include "index/selection.h"

static CategoryId category_of_limit(const Limit *limit, const Analysis *analysis) {
  return limit->category ? category_tree_find(analysis->categories, limit->category) : NO_CATEGORY;
}

static void note_peak(Limit *limit, const Process *process, uint64_t bytes, Point point) {
  if (bytes <= limit->actual) return;
  limit->actual = bytes;
  limit->process = process;
  limit->point = point;
}

static Amount allocated_by(Analysis *analysis, const Process *process) {
  g_autoptr(GArray) rows = index_tally(analysis, process, process->figures.now);
  return tally_rows_sum(rows).allocated;
}

static void measure_process(Limit *limit, Analysis *analysis, const Process *process) {
  Point end = process->figures.now;
  CategoryId category = category_of_limit(limit, analysis);
  if (limit->kind == LIMIT_ALLOCATIONS) {
    limit->actual += allocated_by(analysis, process).blocks;
  } else if (limit->kind == LIMIT_PEAK) {
    Peak peak = index_peak(analysis, process, end);
    note_peak(limit, process, peak.amount.bytes, peak.point);
  } else if (limit->kind == LIMIT_BUDGET && category) {
    g_autoptr(GArray) peaks = index_category_peaks(analysis, process, category);
    if (peaks->len)
      note_peak(limit, process, g_array_index(peaks, CategoryPeak, 0).bytes,
                g_array_index(peaks, CategoryPeak, 0).point);
  }
  if (analysis->has_low_peak) analysis_refuse_folded(analysis, analysis->has_low_peak);
}

void gauge_measure(Gauge gauge, Limit *limit) {
  g_autoptr(GPtrArray) processes = analysis_selected(gauge.analysis);
  for (guint i = 0; i < processes->len; i++)
    measure_process(limit, gauge.analysis, processes->pdata[i]);
  if (limit_is_on_leaks(limit)) limit->actual = gauge.leaks->evidence.trouble_bytes;
}

/* ---- Doubts ---------------------------------------------------------------------------------- */

/* A limit is on the whole of each process's life, where a report may be on its life so far. */
static char *why_unfinished(Gauge gauge, const Limit *limit) {
  g_autoptr(GPtrArray) processes = analysis_selected(gauge.analysis);
  for (guint i = 0; i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    if (process_is_running(process))
      return g_strdup_printf("%s is still running", process_title(process).text);
    if (process_only_scanned(process))
      return g_strdup_printf("%s was not recorded, but only scanned", process_title(process).text);
    if (process->figures.traits & OLD_HEAP_UNKNOWN && limit->kind != LIMIT_ALLOCATIONS)
      return g_strdup_printf("the blocks that %s had before the recording are not known",
                             process_title(process).text);
  }
  if (!limit_is_on_leaks(limit) || !gauge.leaks->at_snapshot) return NULL;
  return g_strdup("a process has only a snapshot, and no scan from its exit");
}

/* By how much a figure from samples may be too low, even if it is 0. The blocks that a count has
 * missed are taken to be of the usual size, or of one byte if it has none. */
static uint64_t sampling_error(Analysis *analysis, const Limit *limit) {
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  uint64_t interval = 0;
  Amount counted = {0};
  for (guint i = 0; i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    interval = MAX(interval, process->image->header.sample_interval);
    if (limit->kind == LIMIT_ALLOCATIONS) amount_add(&counted, allocated_by(analysis, process));
  }
  uint64_t bytes = limit->kind == LIMIT_ALLOCATIONS ? counted.bytes : limit->actual;
  return trend_sampling_error(interval, MAX(bytes, interval)) /
         MAX(counted.bytes / MAX(counted.blocks, 1), 1);
}

static void examine_figure(Evidence *evidence, Analysis *analysis, const Limit *limit) {
  evidence_examine_recording(evidence, analysis, false);
  if (limit->kind == LIMIT_BUDGET) evidence_examine_rules(evidence, analysis);
  if (analysis->sampled && filter_selects_heap(analysis->filter, HEAP_MALLOC))
    evidence_doubt(
        evidence,
        (Doubt){.bytes = sampling_error(analysis, limit), .remedy = "Record it without --sample."},
        "its figure is estimated from samples, and too close to the limit");
}

char *gauge_doubt(Gauge gauge, const Limit *limit) {
  g_auto(Evidence) of_recording = {0};
  if (!limit_is_on_leaks(limit)) examine_figure(&of_recording, gauge.analysis, limit);
  Evidence evidence = limit_is_on_leaks(limit) ? gauge.leaks->evidence : of_recording;
  evidence.trouble_bytes = limit->actual;
  if (evidence.doubt_count && evidence_status_within(&evidence, limit->allowed) != STATUS_CLEAR)
    return g_strdup(evidence.doubts[0].reason);
  return why_unfinished(gauge, limit);
}

/* ---- Sites ----------------------------------------------------------------------------------- */

static void add_lost_sites(SiteList *sites, const Leaks *leaks) {
  FOR_EACH_LEAKED_ROW(row, leaks) site_list_add(sites, leak_row_part(row));
}

static bool is_within(const CategoryTree *tree, CategoryId id, CategoryId ancestor) {
  while (id != NO_CATEGORY && id != ancestor) id = category_at(tree, id)->parent;
  return id == ancestor;
}

static void add_sites(SiteList *sites, Analysis *analysis, const Limit *limit, Arrival arrival) {
  const Process *process = arrival.process;
  Measure measure = limit->kind == LIMIT_ALLOCATIONS ? MEASURE_COUNT : MEASURE_LIVE;
  CategoryId category = category_of_limit(limit, analysis);
  g_autoptr(GArray) rows = index_measure(analysis, process, arrival.point, measure);
  if (!classifier_uses_thread_names(analysis->classifier)) tally_rows_fold_threads(rows);
  FOR_EACH_ROW(row, rows) {
    Amount amount = measure_amount(measure, &row->counts);
    if (amount.blocks == 0 ||
        (category && !is_within(analysis->categories, category_of(analysis, &row->bin), category)))
      continue;
    site_list_add(sites, (SitePart){.process = process,
                                    .stack = row->bin.stack,
                                    .amount = amount,
                                    .weight = measure_weight(measure, amount),
                                    .order = row->bin.group,
                                    .heap = row->bin.heap});
  }
}

void gauge_add_sites(Gauge gauge, const Limit *limit, SiteList *sites) {
  g_autoptr(GPtrArray) processes = analysis_selected(gauge.analysis);
  if (limit_is_on_leaks(limit)) add_lost_sites(sites, gauge.leaks);
  if (limit->process)
    add_sites(sites, gauge.analysis, limit, (Arrival){limit->process, limit->point});
  for (guint i = 0; limit->kind == LIMIT_ALLOCATIONS && i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    add_sites(sites, gauge.analysis, limit, (Arrival){process, process->figures.now});
  }
}
