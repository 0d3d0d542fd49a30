#include "summary/examine_leaks.h"

static bool is_about_everything(const Leaks *leaks) {
  const Moment *at = leaks->options.at;
  return filter_is_unset(leaks->analysis->filter) && (!at || at->kind == MOMENT_END);
}

static void doubt(Leaks *leaks, Unjudged unjudged, const char *where, const char *why,
                  const char *remedy) {
  if (unjudged.bytes)
    evidence_doubt(&leaks->evidence, (Doubt){unjudged.process, unjudged.bytes, .remedy = remedy},
                   "%s piles up memory %s, %s of it, and %s", process_title(unjudged.process).text,
                   where, format_bytes(unjudged.bytes).text, why);
}

/* Memory that no scan judges hides no leak that matters if it keeps its size, but may if it grows.
 */
void examine_leaks_with(Leaks *leaks, const Growth *growth) {
  if (!is_about_everything(leaks)) return;
  doubt(leaks, growth->beside_malloc, "outside malloc", "scans judge only malloc's blocks",
        "`heapledger growth` shows where. To ask about malloc alone, add --heap malloc.");
  doubt(leaks, growth->before_exec, "until it calls exec", "no scan is made there",
        "`heapledger growth` shows where. For verdicts, run `heapledger snapshot PID` before the "
        "exec, and add --at snapshot:1.");
}

Leaks *examine_leaks(Analysis *analysis, const LeakOptions *options, GError **error) {
  Leaks *leaks = leaks_find(analysis, options, error);
  if (!leaks || !is_about_everything(leaks)) return leaks;
  g_autoptr(Growth) growth =
      growth_find(analysis, &(GrowthOptions){.limit = 1, .only_unjudged = true}, NULL);
  examine_leaks_with(leaks, growth);
  return leaks;
}
