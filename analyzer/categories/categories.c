#include "categories/categories.h"

#include "analysis/classifier.h"

#include <string.h>

static void row_free(void *data) {
  CategoryRow *row = data;
  if (!row) return;
  site_list_clear(&row->sites);
  g_ptr_array_unref(row->children);
  g_free(row);
}

void category_report_free(CategoryReport *report) {
  g_ptr_array_unref(report->roots);
  g_ptr_array_unref(report->rows);
  g_ptr_array_unref(report->by_id);
  g_free(report);
}

static CategoryRow *row_of(CategoryReport *report, CategoryId id) {
  if (id >= report->by_id->len) g_ptr_array_set_size(report->by_id, id + 1);
  if (!report->by_id->pdata[id]) {
    CategoryRow row = {.category = category_at(report->analysis->categories, id),
                       .children = g_ptr_array_new()};
    report->by_id->pdata[id] = g_memdup2(&row, sizeof row);
  }
  return report->by_id->pdata[id];
}

static void add_peaks(CategoryReport *report, const Process *process) {
  g_autoptr(GArray) peaks = index_category_peaks(report->analysis, process, NO_CATEGORY);
  for (guint i = 0; i < peaks->len; i++) {
    const CategoryPeak *peak = &g_array_index(peaks, CategoryPeak, i);
    row_of(report, peak->category)->peak_bytes += peak->bytes;
  }
}

static void add_live(CategoryReport *report, const Arrival *arrival) {
  g_autoptr(GArray) rows = index_live(report->analysis, arrival->process, arrival->point);
  if (!classifier_uses_thread_names(report->analysis->classifier)) tally_rows_fold_threads(rows);
  FOR_EACH_ROW(held, rows) {
    if (!held->counts.live.blocks) continue;
    CategoryRow *row = row_of(report, category_of(report->analysis, &held->bin));
    amount_add(&row->shallow, held->counts.live);
    site_list_add_amount(&row->sites, arrival->process, &held->bin, held->counts.live);
  }
}

/* ---- The tree -------------------------------------------------------------------------------- */

static int largest_first(const void *left, const void *right) {
  const CategoryRow *a = *(CategoryRow *const *)left;
  const CategoryRow *b = *(CategoryRow *const *)right;
  if (a->deep.bytes != b->deep.bytes) return a->deep.bytes > b->deep.bytes ? -1 : 1;
  if (a->peak_bytes != b->peak_bytes) return a->peak_bytes > b->peak_bytes ? -1 : 1;
  return strcmp(a->category->path, b->category->path);
}

/* The recursion is at most MAX_CATEGORY_DEPTH deep. */
static void list_in_order(CategoryReport *report, GPtrArray *siblings) {
  g_ptr_array_sort(siblings, largest_first);
  for (guint i = 0; i < siblings->len; i++) {
    CategoryRow *row = siblings->pdata[i];
    g_ptr_array_add(report->rows, row);
    list_in_order(report, row->children);
  }
}

static void make_tree(CategoryReport *report, size_t limit) {
  /* A parent has a lower id than its children, so it is whole when its turn comes. */
  for (guint id = report->by_id->len; id-- > 0;) {
    CategoryRow *row = report->by_id->pdata[id];
    if (!row) continue;
    amount_add(&row->deep, row->shallow);
    site_list_rank(&row->sites, report->analysis->code, limit);
    CategoryRow *parent = row->category->parent ? row_of(report, row->category->parent) : NULL;
    amount_add(parent ? &parent->deep : &report->total, row->deep);
    g_ptr_array_add(parent ? parent->children : report->roots, row);
  }
  list_in_order(report, report->roots);
}

CategoryReport *category_report_new(Analysis *analysis, const Moment *at, const GArray *arrivals,
                                    const GPtrArray *processes, size_t limit) {
  CategoryReport *report = g_new(CategoryReport, 1);
  *report = (CategoryReport){.analysis = analysis,
                             .at = *at,
                             .processes = arrivals->len,
                             .roots = g_ptr_array_new(),
                             .rows = g_ptr_array_new(),
                             .by_id = g_ptr_array_new_with_free_func(row_free)};
  for (guint i = 0; i < processes->len; i++) add_peaks(report, processes->pdata[i]);
  FOR_EACH_ARRIVAL(arrival, arrivals) add_live(report, arrival);
  make_tree(report, limit);
  return report;
}
