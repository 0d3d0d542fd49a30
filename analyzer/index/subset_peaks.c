#include "index/subset_peaks.h"

#include "analysis/classifier.h"
#include "base/hash.h"
#include "index/parts.h"
#include "index/recount.h"

typedef struct Subset Subset;
struct Subset {
  Subset *parent; /* The next wanted one that holds it. */
  bool is_used;
  Amount level;
  uint64_t least; /* Its peak is at least this. */
  Peak peak;      /* The highest that has been seen. */
  uint64_t most;  /* In the windows that were folded away, it was no higher. */
  Change sum;     /* Of one window. */
  bool is_in_sum;
};

typedef struct {
  Analysis *analysis;
  const Process *process;
  const Windows *windows;
  Point until;
  Subset *subsets;  /* By CategoryId. */
  Subset **of_bin;  /* For each own bin: the innermost wanted subset that holds it, or NULL. */
  GPtrArray *moved; /* The subsets that are in the sum. */
} Search;

static Subset *subset_of(const Search *search, BinId bin) {
  return search->of_bin[bin - search->process->figures.first_bin];
}

static Subset *wanted_subset(Search *search, const Bin *bin, int wanted) {
  const CategoryTree *tree = search->analysis->categories;
  CategoryId id = wanted == NO_CATEGORY ? NO_CATEGORY : category_of(search->analysis, bin);
  while (wanted != ALL_CATEGORIES && id != wanted && id != NO_CATEGORY)
    id = category_at(tree, id)->parent;
  if (wanted != ALL_CATEGORIES && id != wanted) return NULL;
  for (CategoryId next = id; !search->subsets[next].is_used;
       next = category_at(tree, next)->parent) {
    Subset *subset = &search->subsets[next];
    *subset = (Subset){.is_used = true, .peak.point = process_start(search->process)};
    if (wanted != ALL_CATEGORIES || !category_at(tree, next)->parent) break;
    subset->parent = &search->subsets[category_at(tree, next)->parent];
  }
  return &search->subsets[id];
}

/* ---- Bounds ---------------------------------------------------------------------------------- */

static void sum_window(Search *search, size_t index) {
  for (guint i = 0; i < search->moved->len; i++)
    ((Subset *)search->moved->pdata[i])->is_in_sum = false;
  g_ptr_array_set_size(search->moved, 0);
  FOR_EACH_CHANGE(change, search->windows, index) {
    for (Subset *subset = subset_of(search, change->group); subset; subset = subset->parent) {
      if (!subset->is_in_sum) {
        subset->is_in_sum = true;
        subset->sum = (Change){0};
        g_ptr_array_add(search->moved, subset);
      }
      amount_add(&subset->sum.net, change->net);
      amount_add(&subset->sum.at_high, change->at_high);
      subset->sum.rise += change->rise;
    }
  }
}

/* Takes the levels over the window that was summed, and learns from what they were on the way. */
static void pass_window(Search *search) {
  for (guint i = 0; i < search->moved->len; i++) {
    Subset *subset = search->moved->pdata[i];
    subset->least = MAX(subset->least, subset->level.bytes + subset->sum.at_high.bytes);
    amount_add(&subset->level, subset->sum.net);
    subset->least = MAX(subset->least, subset->level.bytes);
  }
}

static bool could_hold_a_peak(const Search *search) {
  for (guint i = 0; i < search->moved->len; i++) {
    const Subset *subset = search->moved->pdata[i];
    uint64_t most = subset->level.bytes + subset->sum.rise;
    if (subset->sum.rise && most >= subset->least && most > subset->peak.amount.bytes) return true;
  }
  return false;
}

static void raise_peak(Subset *subset, Amount change, Point point) {
  amount_add(&change, subset->level);
  if (change.bytes > subset->peak.amount.bytes) subset->peak = (Peak){change, point};
}

/* Of a window that cannot be replayed, only the high point and the end are known. */
static void sample_window(Search *search, const Window *window) {
  for (guint i = 0; i < search->moved->len; i++) {
    Subset *subset = search->moved->pdata[i];
    subset->most = MAX(subset->most, subset->level.bytes + subset->sum.rise);
    raise_peak(subset, subset->sum.at_high, window->high.point);
    raise_peak(subset, subset->sum.net, window->end);
  }
  pass_window(search);
}

/* ---- Replaying ------------------------------------------------------------------------------- */

static void on_allocate(void *self, const ProcessState *state, const Block *block,
                        LabelId label G_GNUC_UNUSED) {
  for (Subset *subset = subset_of(self, block->bin); subset; subset = subset->parent) {
    amount_add(&subset->level, block_amount(state->process, block));
    if (subset->level.bytes > subset->peak.amount.bytes)
      subset->peak = (Peak){subset->level, state->figures.now};
  }
}

static void on_release(void *self, const ProcessState *state, const Block *block,
                       const Release *release G_GNUC_UNUSED) {
  for (Subset *subset = subset_of(self, block->bin); subset; subset = subset->parent)
    amount_subtract(&subset->level, block_amount(state->process, block));
}

static void find_peaks(Search *search) {
  size_t whole = 0, count = windows_count(search->windows);
  for (; whole < count && !point_precedes(search->until, windows_at(search->windows, whole)->end);
       whole++) {
    sum_window(search, whole);
    pass_window(search);
  }
  for (guint id = 0; id < search->analysis->categories->all->len; id++)
    search->subsets[id].level = (Amount){0};

  for (size_t index = 0; index < MIN(whole + 1, count); index++) {
    sum_window(search, index);
    if (!could_hold_a_peak(search)) {
      pass_window(search);
      continue;
    }
    Point start =
        index ? windows_at(search->windows, index - 1)->end : process_start(search->process);
    if (index < whole && point_precedes(start, process_detail_start(search->process))) {
      sample_window(search, windows_at(search->windows, index));
      continue;
    }
    index_seek(search->analysis, search->process, start);
    index_play(search->analysis,
               index < whole ? windows_at(search->windows, index)->end : search->until,
               &(Observer){search, .allocate = on_allocate, .release = on_release}, 1);
  }
}

/* Returns whether they are exact. */
static bool search_windows(Analysis *analysis, const Process *process, Point until, int wanted,
                           const GArray *bins, GArray *peaks) {
  g_autoptr(Windows) windows =
      results_windows(analysis, process, filter_heap_kind(analysis->filter));
  g_autofree Subset *subsets = g_new0(Subset, analysis->categories->all->len);
  g_autofree Subset **of_bin =
      g_new0(Subset *, process->figures.bin_limit - process->figures.first_bin);
  g_autoptr(GPtrArray) moved = g_ptr_array_new();
  Search search = {analysis, process, windows, until, subsets, of_bin, moved};
  FOR_EACH_ROW(row, bins)
    if (filter_selects_bin(analysis->filter, &row->bin))
      of_bin[row->id - process->figures.first_bin] = wanted_subset(&search, &row->bin, wanted);
  find_peaks(&search);
  bool is_exact = true;
  for (guint id = 0; id < analysis->categories->all->len; id++) {
    if (subsets[id].is_used) g_array_append_val(peaks, ((SubsetPeak){id, subsets[id].peak}));
    is_exact &= subsets[id].most <= subsets[id].peak.amount.bytes;
  }
  return is_exact;
}

typedef struct {
  const CategoryTree *tree;
  GArray *peaks;
} Found;

static void archive_found(void *self, Archive *archive) {
  const Found *found = self;
  archive_array(archive, found->peaks);
  for (guint i = 0; i < found->peaks->len; i++)
    archive_require(archive,
                    g_array_index(found->peaks, SubsetPeak, i).category < found->tree->all->len);
}

GArray *subset_peaks(Analysis *analysis, const Process *process, Point until, int wanted) {
  g_autoptr(GArray) bins = index_bins(analysis, process);
  /* Hashing the categories also makes them all, so the tree does not grow during the search. */
  Memo memo = {"peaks", hash_step(selection_hash(analysis, bins, wanted != NO_CATEGORY), wanted),
               until};
  Found found = {analysis->categories, g_array_new(false, false, sizeof(SubsetPeak))};
  if (index_recall(analysis, process, memo, archive_found, &found)) return found.peaks;
  if (search_windows(analysis, process, until, wanted, bins, g_array_set_size(found.peaks, 0))) {
    index_remember(analysis, process, memo, archive_found, &found);
  } else {
    analysis->has_low_peak = process;
    analysis_warn_of_fold(
        analysis, process,
        "the peak of a part of its heap is only the highest that is known, and may be too low");
  }
  return found.peaks;
}
