#include "compare/check.h"

#include "analysis/classifier.h"
#include "base/error.h"
#include "base/text.h"
#include "index/selection.h"
#include "summary/examine_leaks.h"

Check *check_new(Analysis *analysis) {
  Check *check = g_new(Check, 1);
  *check = (Check){.analysis = analysis, .limits = g_array_new(FALSE, FALSE, sizeof(Limit))};
  return check;
}

void check_free(Check *check) {
  for (guint i = 0; i < check->limits->len; i++) {
    g_free(check_limit(check, i)->category);
    g_free(check_limit(check, i)->doubt);
    site_list_clear(&check_limit(check, i)->sites);
  }
  g_array_unref(check->limits);
  g_free(check);
}

void check_add_limit(Check *check, LimitKind kind, uint64_t allowed, const char *category) {
  Limit limit = {.kind = kind, .allowed = allowed, .category = g_strdup(category)};
  g_array_append_val(check->limits, limit);
}

bool check_passed(const Check *check) {
  for (guint i = 0; i < check->limits->len; i++)
    if (!limit_holds(check_limit(check, i))) return false;
  return true;
}

static bool has_limit(const Check *check, LimitKind kind) {
  for (guint i = 0; i < check->limits->len; i++)
    if (check_limit(check, i)->kind == kind) return true;
  return false;
}

static void note_peak(Limit *limit, const Process *process, uint64_t bytes, Point point) {
  if (bytes <= limit->actual) return;
  limit->actual = bytes;
  limit->process = process;
  limit->point = point;
}

/* ---- Lost bytes ---------------------------------------------------------------------------- */

static void add_lost_sites(Limit *limit, const Leaks *leaks) {
  for (guint i = 0; i < leaks->rows->len; i++) {
    const LeakRow *row = leaks->rows->pdata[i];
    if (row->verdict == VERDICT_LOST || row->verdict == VERDICT_INDIRECT)
      site_list_add_amount(&limit->sites, row->process, &row->bin, row->amount);
  }
}

/* ---- Sites --------------------------------------------------------------------------------- */

static bool is_within(const CategoryTree *tree, CategoryId id, CategoryId ancestor) {
  while (id != NO_CATEGORY && id != ancestor) id = category_at(tree, id)->parent;
  return id == ancestor;
}

static void add_sites(Limit *limit, Analysis *analysis, const Process *process, Point point,
                      Measure measure) {
  CategoryId category =
      limit->category ? category_tree_find(analysis->categories, limit->category) : NO_CATEGORY;
  g_autoptr(GArray) rows = index_measure(analysis, process, point, measure);
  if (!classifier_uses_thread_names(analysis->classifier)) tally_rows_fold_threads(rows);
  FOR_EACH_ROW(row, rows) {
    Amount amount = measure_amount(measure, &row->counts);
    if (amount.blocks == 0 ||
        (category && !is_within(analysis->categories, category_of(analysis, &row->bin), category)))
      continue;
    site_list_add(&limit->sites, (SitePart){.process = process,
                                            .stack = row->bin.stack,
                                            .amount = amount,
                                            .weight = measure_weight(measure, amount),
                                            .order = row->bin.group,
                                            .heap = row->bin.heap});
  }
}

/* ---- Budgets ------------------------------------------------------------------------------- */

/* A mistyped category must not pass for one that stays within its budget. */
static bool require_category(const CategoryTree *tree, const char *path, GError **error) {
  CategoryId found = category_tree_find(tree, path);
  if (found != NO_CATEGORY && category_at(tree, found)->in_use) return true;
  g_autofree const char **paths = g_new0(const char *, tree->all->len);
  for (guint id = 1, count = 0; id < tree->all->len; id++)
    if (category_at(tree, id)->in_use) paths[count++] = category_at(tree, id)->path;
  const char *nearest = text_nearest(path, paths);
  if (nearest)
    return fail(error, "--budget: there is no category '%s'. Did you mean '%s'?", path, nearest);
  return fail(error, "--budget: there is no category '%s'; `heapledger categories` lists them",
              path);
}

/* ---- The whole ----------------------------------------------------------------------------- */

static void measure_process(Limit *limit, Analysis *analysis, const Process *process) {
  Point end = process->figures.now;
  if (limit->kind == LIMIT_ALLOCATIONS) {
    g_autoptr(GArray) rows = index_tally(analysis, process, end);
    limit->actual += tally_rows_sum(rows).allocated.blocks;
  } else if (limit->kind == LIMIT_PEAK) {
    Peak peak = index_peak(analysis, process, end);
    note_peak(limit, process, peak.amount.bytes, peak.point);
  } else if (limit->kind == LIMIT_BUDGET) {
    g_autoptr(GArray) peaks = index_category_peaks(
        analysis, process, category_tree_find(analysis->categories, limit->category));
    if (peaks->len)
      note_peak(limit, process, g_array_index(peaks, CategoryPeak, 0).bytes,
                g_array_index(peaks, CategoryPeak, 0).point);
  }
}

/* A limit is on the whole of each process's life, where a report may be on its life so far. */
static char *why_unfinished(const Limit *limit, const Leaks *leaks, const GPtrArray *processes) {
  for (guint i = 0; i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    if (process->image->end.how == ENDING_RUNNING)
      return g_strdup_printf("%s is still running", process_title(process).text);
  }
  if (limit->kind != LIMIT_LOST || !leaks->at_snapshot) return NULL;
  return g_strdup("a process has only a snapshot, and no scan from its exit");
}

/* `leaks` is NULL unless some limit is on lost bytes. */
static void measure(Limit *limit, Analysis *analysis, const Leaks *leaks) {
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  for (guint i = 0; i < processes->len; i++) measure_process(limit, analysis, processes->pdata[i]);
  g_auto(Evidence) of_figure = {.trouble_bytes = limit->actual};
  evidence_examine_recording(&of_figure, analysis, false);
  const Evidence *evidence = limit->kind == LIMIT_LOST ? &leaks->evidence : &of_figure;
  limit->actual = evidence->trouble_bytes;
  if (evidence->doubt_count && evidence_status_within(evidence, limit->allowed) != STATUS_CLEAR)
    limit->doubt = g_strdup(evidence->doubts[0].reason);
  else
    limit->doubt = why_unfinished(limit, leaks, processes);
}

static void find_sites(Limit *limit, Analysis *analysis, const Leaks *leaks, size_t count) {
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  if (limit->kind == LIMIT_LOST) add_lost_sites(limit, leaks);
  if (limit->process) add_sites(limit, analysis, limit->process, limit->point, MEASURE_LIVE);
  for (guint i = 0; limit->kind == LIMIT_ALLOCATIONS && i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    add_sites(limit, analysis, process, process->figures.now, MEASURE_COUNT);
  }
  site_list_rank(&limit->sites, analysis->code, count);
}

bool check_run(Check *check, const char *const *suppressions, size_t site_count, GError **error) {
  Analysis *analysis = check->analysis;
  g_autoptr(Leaks) leaks = NULL;
  if (has_limit(check, LIMIT_LOST) || suppressions) {
    leaks = examine_leaks(
        analysis, &(LeakOptions){.suppressions = suppressions, .limit = 1, .only_leaks = true},
        error);
    if (!leaks) return false;
    check->suppressed = leaks->suppressed;
  }
  index_update(analysis, NULL);
  if (has_limit(check, LIMIT_BUDGET)) index_classify(analysis);
  categories_add_those_of_rules(analysis);
  if (has_limit(check, LIMIT_BUDGET)) categories_warn_of_unused_rules(analysis);

  for (guint i = 0; i < check->limits->len; i++) {
    Limit *limit = check_limit(check, i);
    if (limit->category && !require_category(analysis->categories, limit->category, error))
      return false;
    measure(limit, analysis, leaks);
    if (limit_exceeded(limit)) find_sites(limit, analysis, leaks, site_count);
  }
  return true;
}
