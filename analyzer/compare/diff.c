#include "compare/diff.h"

#include "analysis/classifier.h"
#include "base/error.h"
#include "compare/joint_peak.h"
#include "compare/matching.h"
#include "summary/examine_leaks.h"

#include <inttypes.h>

typedef struct {
  Diff *diff;
  GHashTable *sites;      /* matcher_key() -> Difference * */
  GHashTable *categories; /* path -> Difference * */
  GHashTable *holders;    /* name -> Difference * */
  GPtrArray *pending;     /* Difference *, with an amount that is not counted yet. */
} Comparison;

static Analysis *analysis_of(const Diff *diff, int side) {
  return diff->sides[side].view->analysis;
}

static void add_pending(Comparison *comparison, Difference *change, Amount amount) {
  if (!change->pending.blocks) g_ptr_array_add(comparison->pending, change);
  amount_add(&change->pending, amount);
}

/* What is pending was held at one time. Of several such amounts, the largest counts. */
static void count_pending(Comparison *comparison, int side) {
  for (guint i = 0; i < comparison->pending->len; i++) {
    Difference *change = comparison->pending->pdata[i];
    if (change->pending.bytes >= change->amounts[side].bytes)
      change->amounts[side] = change->pending;
    change->pending = (Amount){0};
  }
  g_ptr_array_set_size(comparison->pending, 0);
}

static void add_to_site(Comparison *comparison, int side, uint64_t hash, Upid upid, const Bin *bin,
                        Amount amount) {
  Difference *site = g_hash_table_lookup(comparison->sites, GSIZE_TO_POINTER(hash));
  if (!site) {
    site = g_new0(Difference, 1);
    g_hash_table_insert(comparison->sites, GSIZE_TO_POINTER(hash), site);
    g_ptr_array_add(comparison->diff->sites, site);
  }
  if (!site->amounts[side].blocks && !site->pending.blocks) {
    site->side = side;
    site->upid = upid;
    site->stack = bin->stack;
    site->heap = bin->heap;
  }
  add_pending(comparison, site, amount);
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
    add_pending(comparison, change, amount);
  }
}

/* Takes over `rows`. */
static void add_rows(Comparison *comparison, int side, Matcher *matcher, const Process *process,
                     GArray *rows) {
  const Diff *diff = comparison->diff;
  FOR_EACH_ROW(row, rows) {
    Amount amount = measure_amount(diff->by, &row->counts);
    if (amount.blocks == 0) continue;
    if (!diff->of_scans)
      add_to_site(comparison, side, matcher_key(matcher, row->bin.stack), process->upid, &row->bin,
                  amount);
    add_to_categories(comparison, side, category_of(analysis_of(diff, side), &row->bin), amount);
  }
  g_array_unref(rows);
}

/* Each process's own peak counts too, or a change to any test but the largest would not show. */
static void add_peaks(Comparison *comparison, int side, Matcher *matcher, const GArray *arrivals,
                      const JointPeak *joint) {
  Analysis *analysis = analysis_of(comparison->diff, side);
  FOR_EACH_ARRIVAL(arrival, arrivals) {
    add_rows(comparison, side, matcher, arrival->process,
             index_measure(analysis, arrival->process, arrival->point, MEASURE_PEAK));
    count_pending(comparison, side);
  }
  if (joint->holders->len < 2) return;
  FOR_EACH_ARRIVAL(holder, joint->holders)
    add_rows(comparison, side, matcher, holder->process,
             index_live(analysis, holder->process, holder->point));
}

static void add_holders(Comparison *comparison, int side, const GPtrArray *custodians) {
  for (guint i = 0; i < custodians->len; i++) {
    const Custodian *custodian = custodians->pdata[i];
    Difference *site = g_hash_table_lookup(comparison->holders, custodian->name);
    if (!site) {
      site = g_new(Difference, 1);
      *site = (Difference){.side = side, .heap = HEAP_MALLOC, .holder = *custodian};
      site->holder.name = g_strdup(custodian->name);
      g_hash_table_insert(comparison->holders, site->holder.name, site);
      g_ptr_array_add(comparison->diff->sites, site);
    }
    site->amounts[side] = custodian->amount;
  }
}

static void add_side(Comparison *comparison, int side, const GArray *arrivals) {
  Diff *diff = comparison->diff;
  Analysis *analysis = analysis_of(diff, side);
  g_autoptr(Matcher) matcher = matcher_new(analysis->code, analysis_of(diff, !side)->code);
  FOR_EACH_ARRIVAL(arrival, arrivals) {
    g_autoptr(GArray) rows = index_tally(analysis, arrival->process, arrival->point);
    Counts sum = tally_rows_sum(rows);
    counts_add(&diff->totals[side], &sum);
    diff->resident[side].bytes += arrival->process->figures.rss.resident_bytes;
    diff->lacks_blocks |= process_has_unknown_blocks(arrival->process);
    if (diff->by != MEASURE_PEAK)
      add_rows(comparison, side, matcher, arrival->process, g_steal_pointer(&rows));
  }
  g_auto(JointPeak) joint = joint_peak_find(analysis, arrivals);
  diff->peaks[side] = joint.amount;
  if (diff->by == MEASURE_PEAK) add_peaks(comparison, side, matcher, arrivals, &joint);
  count_pending(comparison, side);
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
  g_free(((Difference *)change)->holder.name);
  g_free(change);
}

/* What examining a side gives. */
typedef struct {
  GArray *arrivals;
  GPtrArray *custodians;
  Lost lost;
} Examined;

static void examined_clear(Examined *examined) {
  g_clear_pointer(&examined->arrivals, g_array_unref);
  g_clear_pointer(&examined->custodians, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Examined, examined_clear)

static void compare(Diff *diff, const Examined *before, const Examined *after) {
  g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) categories = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GPtrArray) pending = g_ptr_array_new();
  g_autoptr(GHashTable) holders = g_hash_table_new(g_str_hash, g_str_equal);
  Comparison comparison = {diff, sites, categories, holders, pending};
  add_side(&comparison, BEFORE, before->arrivals);
  add_side(&comparison, AFTER, after->arrivals);
  if (diff->of_scans && !diff->lacks_blocks) {
    add_holders(&comparison, BEFORE, before->custodians);
    add_holders(&comparison, AFTER, after->custodians);
  }
  if (diff->of_scans && diff->lacks_blocks) g_ptr_array_set_size(diff->categories, 0);
  rank_changes(diff->sites, diff->by);
  rank_changes(diff->categories, diff->by);
}

static bool examine_side(const DiffSide *side, LeakOptions options, Examined *examined,
                         GError **error) {
  Analysis *analysis = side->view->analysis;
  options.at = side->at.kind == MOMENT_END ? NULL : &side->at;
  g_autoptr(Leaks) leaks = examine_leaks(analysis, &options, error);
  if (!leaks) {
    g_prefix_error(error, "%s: ", side->name);
    return false;
  }
  examined->lost =
      (Lost){leaks_have_verdicts(leaks), leaks->evidence.doubt_count > 0, leaks_leaked(leaks)};
  if (!options.only_leaks) examined->custodians = custody_rank(&leaks->custody, analysis);
  examined->arrivals = index_arrivals(analysis, &side->at, error);
  return examined->arrivals != NULL;
}

Diff *diff_new(const DiffSide sides[SIDES], Measure by, const char *const *suppressions,
               GError **error) {
  bool of_scans = sides[BEFORE].view->analysis->only_scanned;
  if (of_scans != sides[AFTER].view->analysis->only_scanned) {
    fail(error,
         "%s is a snapshot, with no history or stacks, so it can be compared only with another",
         sides[of_scans ? BEFORE : AFTER].name);
    return NULL;
  }
  if (of_scans && by != MEASURE_PEAK && by != MEASURE_LIVE) {
    fail(error, "snapshots know no allocations, so they can be compared only by live");
    return NULL;
  }
  LeakOptions options = {.suppressions = suppressions, .limit = 1, .only_leaks = !of_scans};
  g_auto(Examined) before = {0};
  g_auto(Examined) after = {0};
  if (!examine_side(&sides[BEFORE], options, &before, error) ||
      !examine_side(&sides[AFTER], options, &after, error))
    return NULL;
  Diff *diff = g_new(Diff, 1);
  *diff = (Diff){.sides = {sides[BEFORE], sides[AFTER]},
                 .by = of_scans ? MEASURE_LIVE : by,
                 .of_scans = of_scans,
                 .lost = {before.lost, after.lost},
                 .sites = g_ptr_array_new_with_free_func(change_free),
                 .categories = g_ptr_array_new_with_free_func(change_free)};
  compare(diff, &before, &after);
  return diff;
}

void diff_free(Diff *diff) {
  g_ptr_array_unref(diff->sites);
  g_ptr_array_unref(diff->categories);
  g_free(diff);
}
