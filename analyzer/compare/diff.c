#include "compare/diff.h"

#include "analysis/classifier.h"
#include "compare/matching.h"

#include <inttypes.h>

typedef struct {
  Diff *diff;
  GHashTable *sites;      /* matcher_key() -> Difference * */
  GHashTable *categories; /* path -> Difference * */
} Comparison;

static Analysis *analysis_of(const Diff *diff, int side) {
  return diff->sides[side].view->analysis;
}

static void add_to_site(Comparison *comparison, int side, uint64_t hash, Upid upid, const Bin *bin,
                        Amount amount) {
  Difference *site = g_hash_table_lookup(comparison->sites, GSIZE_TO_POINTER(hash));
  if (!site) {
    site = g_new0(Difference, 1);
    g_hash_table_insert(comparison->sites, GSIZE_TO_POINTER(hash), site);
    g_ptr_array_add(comparison->diff->sites, site);
  }
  if (site->amounts[side].blocks == 0) {
    site->side = side;
    site->upid = upid;
    site->stack = bin->stack;
    site->heap = bin->heap;
  }
  amount_add(&site->amounts[side], amount);
}

static void add_to_categories(Comparison *comparison, int side, CategoryId id, Amount amount) {
  const CategoryTree *tree = analysis_of(comparison->diff, side)->categories;
  for (; id != NO_CATEGORY; id = category_at(tree, id)->parent) {
    Difference *change = g_hash_table_lookup(comparison->categories, category_at(tree, id)->path);
    if (!change) {
      change = g_new0(Difference, 1);
      change->category = g_strdup(category_at(tree, id)->path);
      g_hash_table_insert(comparison->categories, change->category, change);
      g_ptr_array_add(comparison->diff->categories, change);
    }
    amount_add(&change->amounts[side], amount);
  }
}

static void add_process(Comparison *comparison, int side, Matcher *matcher,
                        const Arrival *arrival) {
  Diff *diff = comparison->diff;
  Analysis *analysis = analysis_of(diff, side);
  g_autoptr(GArray) all = index_tally(analysis, arrival->process, arrival->point);
  Counts sum = tally_rows_sum(all);
  counts_add(&diff->totals[side], &sum);
  amount_add(&diff->peaks[side], index_peak(analysis, arrival->process, arrival->point).amount);

  g_autoptr(GArray) rows = diff->by == MEASURE_PEAK
                               ? index_measure(analysis, arrival->process, arrival->point, diff->by)
                               : g_array_ref(all);
  FOR_EACH_ROW(row, rows) {
    Amount amount = measure_amount(diff->by, &row->counts);
    if (amount.blocks == 0) continue;
    add_to_site(comparison, side, matcher_key(matcher, row->bin.stack), arrival->process->upid,
                &row->bin, amount);
    add_to_categories(comparison, side, category_of(analysis, &row->bin), amount);
  }
}

static void add_side(Comparison *comparison, int side, const GArray *arrivals) {
  Diff *diff = comparison->diff;
  g_autoptr(Matcher) matcher =
      matcher_new(analysis_of(diff, side)->code, analysis_of(diff, !side)->code);
  FOR_EACH_ARRIVAL(arrival, arrivals) add_process(comparison, side, matcher, arrival);
}

static int compare_largest_first(const void *left, const void *right) {
  int64_t a = (*(Difference *const *)left)->weight, b = (*(Difference *const *)right)->weight;
  if (imaxabs(a) != imaxabs(b)) return imaxabs(a) > imaxabs(b) ? -1 : 1;
  return (a < b) - (a > b);
}

static void rank_changes(GPtrArray *changes, Measure by) {
  for (guint i = changes->len; i-- > 0;) {
    Difference *change = changes->pdata[i];
    Amount before = change->amounts[BEFORE], after = change->amounts[AFTER];
    change->weight = (int64_t)(measure_weight(by, after) - measure_weight(by, before));
    if (before.bytes == after.bytes && before.blocks == after.blocks)
      g_ptr_array_remove_index_fast(changes, i);
  }
  g_ptr_array_sort(changes, compare_largest_first);
}

static void change_free(void *change) {
  g_free(((Difference *)change)->category);
  g_free(change);
}

static void compare(Diff *diff, const GArray *before, const GArray *after) {
  g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) categories = g_hash_table_new(g_str_hash, g_str_equal);
  Comparison comparison = {diff, sites, categories};
  add_side(&comparison, BEFORE, before);
  add_side(&comparison, AFTER, after);
  rank_changes(diff->sites, diff->by);
  rank_changes(diff->categories, diff->by);
}

static GArray *arrivals_of(const DiffSide *side, GError **error) {
  GArray *arrivals = index_arrivals(side->view->analysis, &side->at, error);
  if (!arrivals) g_prefix_error(error, "%s: ", side->name);
  return arrivals;
}

Diff *diff_new(const DiffSide sides[SIDES], Measure by, GError **error) {
  g_autoptr(GArray) before = arrivals_of(&sides[BEFORE], error);
  g_autoptr(GArray) after = before ? arrivals_of(&sides[AFTER], error) : NULL;
  if (!after) return NULL;
  Diff *diff = g_new(Diff, 1);
  *diff = (Diff){.sides = {sides[BEFORE], sides[AFTER]},
                 .by = by,
                 .sites = g_ptr_array_new_with_free_func(change_free),
                 .categories = g_ptr_array_new_with_free_func(change_free)};
  compare(diff, before, after);
  return diff;
}

void diff_free(Diff *diff) {
  g_ptr_array_unref(diff->sites);
  g_ptr_array_unref(diff->categories);
  g_free(diff);
}
