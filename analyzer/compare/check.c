#include "compare/check.h"

#include "analysis/classifier.h"
#include "base/error.h"
#include "base/text.h"
#include "index/profile.h"
#include "leaks/leaks.h"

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

static void note_peak(Limit *limit, const Process *process, uint64_t bytes, uint64_t position) {
  if (bytes <= limit->actual) return;
  limit->actual = bytes;
  limit->process = process;
  limit->position = position;
}

/* ---- Lost bytes ---------------------------------------------------------------------------- */

static bool was_scanned_at_exit(const Image *image) {
  for (guint i = 0; i < image->scans->len; i++)
    if (g_array_index(image->scans, ScanInfo, i).trigger == SCAN_AT_EXIT) return true;
  return false;
}

/* The recorder makes no scan of a process that never had a heap. */
static bool was_judged_at_exit(const Process *process) {
  return was_scanned_at_exit(process->image) ||
         (process->image->end.how == ENDING_EXIT && process->totals.allocated.blocks == 0);
}

/* Why no limit on lost bytes can hold, however high; or NULL. */
static const char *why_nothing_is_judged(const Leaks *leaks, const GPtrArray *processes) {
  bool judged = false;
  for (guint i = 0; i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    if (process_sampled(process)) return "a sampled recording cannot show that nothing is lost";
    if (process->image->header.flags & PROCESS_NO_EXIT_SCAN)
      return "it was recorded with --no-scan";
    judged |= was_judged_at_exit(process);
  }
  if (leaks->at_snapshot) return "a process has only a snapshot, and no scan from its exit";
  return judged ? NULL : "no process was scanned at its exit";
}

/* A limit holds only if it would with every block that has no verdict counted as lost. What an
 * image holds when it calls exec goes with it, so a shell or make needs no scan there. */
static char *doubt_of_lost(const Limit *limit, const Leaks *leaks, const GPtrArray *processes) {
  const char *reason = why_nothing_is_judged(leaks, processes);
  if (reason) return g_strdup(reason);
  if (limit->actual + leaks->abandoned.bytes + leaks->unseen.bytes <= limit->allowed) return NULL;
  const Process *holder = leaks->abandoner;
  if (holder && !was_scanned_at_exit(holder->image))
    return g_strdup_printf("%s had no scan, such as the blocks of %s, which %s",
                           format_bytes(leaks->abandoned.bytes).text, process_title(holder).text,
                           process_ending(holder).text);
  if (!holder && leaks->unseen.blocks == 0) return NULL;
  return g_strdup(leaks->doubt ? leaks->doubt : "the scan could not judge every block");
}

static void add_lost_sites(Limit *limit, const Leaks *leaks) {
  for (guint i = 0; i < leaks->rows->len; i++) {
    const LeakRow *row = leaks->rows->pdata[i];
    if (row->verdict == VERDICT_LOST || row->verdict == VERDICT_INDIRECT)
      site_list_add_amount(&limit->sites, row->process, row->stack, row->amount);
  }
}

/* ---- Sites --------------------------------------------------------------------------------- */

static bool is_within(const CategoryTree *tree, CategoryId id, CategoryId ancestor) {
  while (id != NO_CATEGORY && id != ancestor) id = category_at(tree, id)->parent;
  return id == ancestor;
}

/* It costs another replay, which only a failed check pays. */
static void add_profiled_sites(Limit *limit, Analysis *analysis) {
  bool counts = limit->kind == LIMIT_ALLOCATIONS;
  Moment at = {.kind = MOMENT_END};
  if (!counts)
    at = (Moment){.kind = MOMENT_POSITION, .value = limit->position, .upid = limit->process->upid};
  CategoryId category =
      limit->category ? category_tree_find(analysis->categories, limit->category) : NO_CATEGORY;
  g_autoptr(GPtrArray) rows = profile_at(analysis, at, PROFILE_BY_PROCESS, NULL);
  for (guint i = 0; rows && i < rows->len; i++) {
    const ProfileRow *row = rows->pdata[i];
    Amount amount = counts ? row->totals.allocated : row->totals.live;
    if (amount.blocks == 0 || !is_within(analysis->categories, row->key.category, category))
      continue;
    site_list_add(&limit->sites, (SitePart){.process = analysis_process(analysis, row->key.upid),
                                            .stack = row->key.stack,
                                            .amount = amount,
                                            .weight = counts ? amount.blocks : amount.bytes});
  }
}

/* ---- Budgets ------------------------------------------------------------------------------- */

/* What one process holds of each budget. */
typedef struct {
  Check *check;
  guint categories_seen;
  struct {
    CategoryId category; /* NO_CATEGORY for other limits, and until the category appears. */
    uint64_t live_bytes;
  } limits[];
} Spending;

static void *begin_spending(void *self, G_GNUC_UNUSED const Process *process,
                            G_GNUC_UNUSED const Live *live) {
  Check *check = self;
  Spending *spending = g_malloc0(sizeof *spending + check->limits->len * sizeof *spending->limits);
  spending->check = check;
  return spending;
}

static void end_spending(void *state, G_GNUC_UNUSED const Process *process,
                         G_GNUC_UNUSED const Live *live) {
  g_free(state);
}

static void find_new_categories(Spending *spending, const CategoryTree *tree) {
  spending->categories_seen = tree->all->len;
  for (guint i = 0; i < spending->check->limits->len; i++) {
    const char *path = check_limit(spending->check, i)->category;
    if (path) spending->limits[i].category = category_tree_find(tree, path);
  }
}

static void spend(Spending *spending, const Process *process, const Block *block, int sign) {
  Check *check = spending->check;
  const CategoryTree *tree = check->analysis->categories;
  CategoryId category = categories_of(check->analysis, block);
  if (spending->categories_seen != tree->all->len) find_new_categories(spending, tree);
  for (guint i = 0; i < check->limits->len; i++) {
    CategoryId budgeted = spending->limits[i].category;
    if (budgeted == NO_CATEGORY || !is_within(tree, category, budgeted)) continue;
    spending->limits[i].live_bytes += sign * block_amount(process, block).bytes;
    note_peak(check_limit(check, i), process, spending->limits[i].live_bytes, process->position);
  }
}

static void on_allocate(void *state, const Process *process, const Block *block) {
  spend(state, process, block, +1);
}

static void on_release(void *state, const Process *process, const Block *block,
                       G_GNUC_UNUSED const Release *release) {
  spend(state, process, block, -1);
}

/* A mistyped category must not pass for one that stays within its budget. */
static bool require_category(const CategoryTree *tree, const char *path, GError **error) {
  if (category_tree_find(tree, path) != NO_CATEGORY) return true;
  g_autofree const char **paths = g_new0(const char *, tree->all->len);
  for (guint id = 1; id < tree->all->len; id++) paths[id - 1] = category_at(tree, id)->path;
  const char *nearest = text_nearest(path, paths);
  if (nearest)
    return fail(error, "--budget: there is no category '%s'. Did you mean '%s'?", path, nearest);
  return fail(error, "--budget: there is no category '%s'; `heapledger categories` lists them",
              path);
}

/* ---- The whole ----------------------------------------------------------------------------- */

static void measure(Limit *limit, const Leaks *leaks, const GPtrArray *processes) {
  for (guint i = 0; i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    const Totals *totals = &process->totals;
    if (limit->kind == LIMIT_ALLOCATIONS) limit->actual += totals->allocated.blocks;
    if (limit->kind == LIMIT_PEAK)
      note_peak(limit, process, totals->peak.bytes, totals->peak_position);
  }
  if (limit->kind == LIMIT_LOST) limit->actual = leaks_leaked(leaks).bytes;
  if (leaks->analysis->incomplete)
    limit->doubt = g_strdup("events may be missing");
  else if (filter_warn_of_unknown_names(leaks->analysis->filter))
    limit->doubt = g_strdup("a filter names something that is not in the recording");
  else if (limit->kind == LIMIT_LOST)
    limit->doubt = doubt_of_lost(limit, leaks, processes);
}

static void find_sites(Limit *limit, const Leaks *leaks, size_t count) {
  if (limit->kind == LIMIT_LOST)
    add_lost_sites(limit, leaks);
  else
    add_profiled_sites(limit, leaks->analysis);
  site_list_rank(&limit->sites, leaks->analysis->code, count);
}

static void observe(Check *check, Leaks *leaks) {
  Observer observers[2];
  size_t count = 0;
  if (has_limit(check, LIMIT_LOST)) observers[count++] = leaks_observer(leaks);
  if (has_limit(check, LIMIT_BUDGET))
    observers[count++] = (Observer){.self = check,
                                    .begin = begin_spending,
                                    .end = end_spending,
                                    .allocate = on_allocate,
                                    .release = on_release};
  replay(check->analysis, observers, count, NULL);
  check->suppressed = leaks->suppressed;
  categories_add_those_of_rules(check->analysis);
  if (has_limit(check, LIMIT_BUDGET)) categories_warn_of_unused_rules(check->analysis);
}

bool check_run(Check *check, const char *const *suppressions, size_t site_count, GError **error) {
  Analysis *analysis = check->analysis;
  g_autoptr(Leaks) leaks =
      leaks_new(analysis, &(LeakOptions){.suppressions = suppressions, .only_leaks = true}, error);
  if (!leaks) return false;
  observe(check, leaks);
  g_autoptr(GPtrArray) processes = analysis_ranked(analysis);
  for (guint i = 0; i < check->limits->len; i++) {
    Limit *limit = check_limit(check, i);
    if (limit->category && !require_category(analysis->categories, limit->category, error))
      return false;
    measure(limit, leaks, processes);
    if (limit_exceeded(limit)) find_sites(limit, leaks, site_count);
  }
  return true;
}
