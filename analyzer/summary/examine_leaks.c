#include "summary/examine_leaks.h"

static bool is_about_everything(const Leaks *leaks) {
  const Moment *at = leaks->options.at;
  return filter_is_unset(leaks->analysis->filter) && (!at || at->kind == MOMENT_END);
}

/* A mapping or a pool that keeps its size hides no leak that matters, but one that grows may. */
void examine_leaks_with(Leaks *leaks, const Growth *growth) {
  if (!growth->beside_malloc_bytes || !is_about_everything(leaks)) return;
  evidence_doubt(
      &leaks->evidence,
      (Doubt){growth->beside_malloc_process, growth->beside_malloc_bytes,
              .remedy = "`heapledger growth` shows where. To ask about malloc alone, "
                        "add --heap malloc."},
      "%s piles up memory outside malloc, %s of it, and scans judge only malloc's blocks",
      process_title(growth->beside_malloc_process).text,
      format_bytes(growth->beside_malloc_bytes).text);
}

Leaks *examine_leaks(Analysis *analysis, const LeakOptions *options, GError **error) {
  Leaks *leaks = leaks_find(analysis, options, error);
  if (!leaks || !is_about_everything(leaks)) return leaks;
  g_autoptr(Growth) growth =
      growth_find(analysis, &(GrowthOptions){.limit = 1, .only_beside_malloc = true}, NULL);
  examine_leaks_with(leaks, growth);
  return leaks;
}
