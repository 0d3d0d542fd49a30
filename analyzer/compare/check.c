#include "compare/check.h"

#include "analysis/classifier.h"
#include "base/error.h"
#include "base/order.h"
#include "base/text.h"
#include "compare/baseline.h"
#include "compare/gauge.h"
#include "index/selection.h"
#include "summary/examine_leaks.h"

Check *check_new(Analysis *analysis) {
  Check *check = g_new(Check, 1);
  *check = (Check){.analysis = analysis, .limits = g_array_new(FALSE, FALSE, sizeof(Limit))};
  return check;
}

void check_free(Check *check) {
  FOR_EACH_LIMIT(limit, check) {
    g_free(limit->category);
    g_free(limit->doubt);
    g_free(limit->baseline_doubt);
    site_list_clear(&limit->sites);
    g_array_unref(limit->culprits);
  }
  g_array_unref(check->limits);
  g_free(check);
}

void check_add_limit(Check *check, LimitKind kind, Allowance allowance, const char *category) {
  Limit limit = {kind, allowance, g_strdup(category), .allowed = allowance.amount,
                 .culprits = g_array_new(false, false, sizeof(Culprit))};
  g_array_append_val(check->limits, limit);
}

bool check_passed(const Check *check) {
  FOR_EACH_LIMIT(limit, check)
    if (!limit_holds(limit)) return false;
  return true;
}

/* ---- Making ready ---------------------------------------------------------------------------- */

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

static void gauge_clear(Gauge *gauge) { g_clear_pointer(&gauge->leaks, leaks_free); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gauge, gauge_clear)

static bool prepare(Gauge *gauge, const Check *check, const char *const *suppressions,
                    GError **error) {
  bool needs_leaks = suppressions != NULL, needs_categories = false;
  FOR_EACH_LIMIT(limit, check) {
    needs_leaks |= limit_is_on_leaks(limit);
    needs_categories |= limit->kind == LIMIT_BUDGET;
  }
  LeakOptions options = {.suppressions = suppressions, .limit = 1, .only_leaks = true};
  if (needs_leaks) gauge->leaks = examine_leaks(gauge->analysis, &options, error);
  if (needs_leaks && !gauge->leaks) return false;
  index_update(gauge->analysis, NULL);
  if (needs_categories) index_classify(gauge->analysis);
  categories_add_those_of_rules(gauge->analysis);
  if (needs_categories && gauge->analysis == check->analysis)
    categories_warn_of_unused_rules(gauge->analysis);
  return true;
}

/* ---- Who is to blame ------------------------------------------------------------------------- */

static int heaviest_first(const void *left, const void *right) {
  const Culprit *a = left, *b = right;
  return ORDER_OF(b->weight, a->weight) ?: ORDER_OF(a->process->upid, b->process->upid);
}

static void find_culprits(Limit *limit, const Analysis *analysis) {
  g_autofree Culprit *by_upid = g_new0(Culprit, analysis->processes->len);
  const SitePart *parts = (const SitePart *)limit->sites.parts.items;
  for (size_t i = 0; i < limit->sites.part_count; i++) {
    by_upid[parts[i].process->upid].process = parts[i].process;
    by_upid[parts[i].process->upid].weight += parts[i].weight;
  }
  for (Upid upid = 1; upid < analysis->processes->len; upid++)
    if (by_upid[upid].process) g_array_append_val(limit->culprits, by_upid[upid]);
  g_array_sort(limit->culprits, heaviest_first);
}

static SitesOf all_sites(Gauge gauge, const Limit *limit, SiteList *list) {
  gauge_add_sites(gauge, limit, list);
  site_list_rank(list, gauge.analysis->code, 0);
  return (SitesOf){list, gauge.analysis->code};
}

/* ---- The whole ------------------------------------------------------------------------------- */

static uint64_t allowed_above(uint64_t baseline, Allowance allowance) {
  long double allowed = (long double)baseline * (100 + allowance.percent) / 100 + allowance.amount;
  return (uint64_t)MIN(allowed, (long double)INT64_MAX);
}

static void compare_sites(Limit *limit, Gauge gauge, const Limit *old, Gauge baseline) {
  g_auto(SiteList) sites = {0};
  g_auto(SiteList) old_sites = {0};
  (limit->kind == LIMIT_NEW_LEAKS ? baseline_find_new : baseline_find_risen)(
      all_sites(gauge, limit, &sites), all_sites(baseline, old, &old_sites), &limit->sites);
  limit->baseline_doubt = gauge_doubt(baseline, old);
  const GPtrArray *unnamed = symbolizer_warnings(baseline.analysis->code->symbolizer);
  if (unnamed->len && !limit->baseline_doubt)
    limit->baseline_doubt = g_strdup(
        "some of its frames have no names, so run `heapledger pack` on it before a rebuild");
}

static void judge_against(Limit *limit, Gauge gauge, Gauge baseline) {
  Limit old = {.kind = limit->kind, .category = limit->category};
  gauge_measure(baseline, &old);
  limit->baseline = old.actual;
  if (limit->kind != LIMIT_NEW_LEAKS) limit->allowed = allowed_above(old.actual, limit->allowance);
  if (limit_exceeded(limit)) compare_sites(limit, gauge, &old, baseline);
  /* Blocks of no size can be lost too. */
  if (limit->kind == LIMIT_NEW_LEAKS)
    limit->actual = MAX(limit->sites.total.bytes, limit->sites.total.blocks > 0);
}

static void judge(Limit *limit, Gauge gauge, Gauge baseline, size_t site_count) {
  gauge_measure(gauge, limit);
  if (limit->allowance.is_relative && baseline.analysis)
    judge_against(limit, gauge, baseline);
  else if (limit_exceeded(limit))
    gauge_add_sites(gauge, limit, &limit->sites);
  limit->doubt = gauge_doubt(gauge, limit);
  find_culprits(limit, gauge.analysis);
  site_list_rank(&limit->sites, gauge.analysis->code, site_count);
}

bool check_run(Check *check, const CheckOptions *options, GError **error) {
  g_auto(Gauge) gauge = {.analysis = check->analysis};
  g_auto(Gauge) baseline = {.analysis = options->baseline};
  if (!prepare(&gauge, check, options->suppressions, error) ||
      (options->baseline && !prepare(&baseline, check, options->suppressions, error)))
    return false;
  if (gauge.leaks) check->suppressed = gauge.leaks->suppressed;
  FOR_EACH_LIMIT(limit, check) {
    if (limit->category && !require_category(check->analysis->categories, limit->category, error))
      return false;
    judge(limit, gauge, baseline, options->site_count);
  }
  return true;
}
