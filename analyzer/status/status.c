#include "status/status.h"

#include "analysis/classifier.h"
#include "analysis/completeness.h"
#include "index/selection.h"
#include "status/missing_names.h"

void evidence_clear(Evidence *evidence) {
  for (size_t i = 0; i < evidence->doubt_count; i++) g_free(evidence->doubts[i].reason);
  g_free(evidence->doubts);
  *evidence = (Evidence){0};
}

static uint64_t saturated_sum(uint64_t a, uint64_t b) { return a + MIN(b, ANY_AMOUNT - a); }

static bool outweighs(const Doubt *a, const Doubt *b) {
  return a->is_routine != b->is_routine ? b->is_routine : a->bytes > b->bytes;
}

/* Takes over both reasons. */
static Doubt merge(Doubt known, Doubt added) {
  bool is_larger = added.own_bytes > known.own_bytes;
  Doubt sum = is_larger ? added : known;
  g_free(is_larger ? known.reason : added.reason);
  sum.bytes = saturated_sum(known.bytes, added.bytes);
  sum.is_routine = known.is_routine && added.is_routine;
  sum.repeats = known.repeats + (added.process != known.latest);
  sum.latest = added.process;
  return sum;
}

void evidence_doubt(Evidence *evidence, Doubt doubt, const char *reason, ...) {
  va_list arguments;
  va_start(arguments, reason);
  doubt.reason = g_strdup_vprintf(reason, arguments);
  va_end(arguments);
  doubt.own_bytes = doubt.bytes;
  doubt.latest = doubt.process;
  doubt.bytes = MAX(doubt.bytes, 1); /* Blocks of no size can be lost too. */

  size_t place = 0;
  while (place < evidence->doubt_count &&
         !g_str_equal(evidence->doubts[place].remedy, doubt.remedy))
    place++;
  if (place < evidence->doubt_count)
    doubt = merge(evidence->doubts[place], doubt);
  else
    evidence->doubts = g_renew(Doubt, evidence->doubts, ++evidence->doubt_count);
  for (; place && outweighs(&doubt, &evidence->doubts[place - 1]); place--)
    evidence->doubts[place] = evidence->doubts[place - 1];
  evidence->doubts[place] = doubt;
}

static void examine_process(Evidence *evidence, const Process *process, bool is_of_a_moment) {
  Shortfall shortfall = completeness_shortfall(process, is_of_a_moment ? MISSING_END : 0);
  if (shortfall.what)
    evidence_doubt(evidence, (Doubt){process, ANY_AMOUNT, .remedy = shortfall.remedy}, "%s %s",
                   process_title(process).text, shortfall.what);
}

/* A module's file is found to be missing only when a name is looked up. */
static void doubt_names(Evidence *evidence, const Analysis *analysis, const Module *hiding) {
  if (symbolizer_warnings(analysis->code->symbolizer)->len)
    evidence_doubt(
        evidence, (Doubt){.bytes = ANY_AMOUNT, .remedy = "Get their symbols, as the warnings say."},
        "blocks are chosen by the names of their frames, and some of those are missing");
  else if (hiding)
    evidence_doubt(evidence,
                   (Doubt){.bytes = ANY_AMOUNT,
                           .remedy = "Check the spelling, or point --debug-dir at its debug file."},
                   "blocks are chosen by the names of their frames, and %s lacks some of those",
                   hiding->name);
}

void evidence_examine_rules(Evidence *evidence, Analysis *analysis) {
  const Classifier *classifier = analysis->classifier;
  const Module *hiding = NULL;
  if (classifier_has_rule_of(classifier, RULE_FILE)) hiding = module_that_hides_files(analysis);
  if (!hiding && classifier_has_rule_of(classifier, RULE_FUNCTION))
    hiding = module_that_hides_functions(analysis, NULL);
  if (classifier_has_rules(classifier)) doubt_names(evidence, analysis, hiding);
}

static void examine_filter(Evidence *evidence, Analysis *analysis) {
  const FilterOptions *options = filter_options(analysis->filter);
  if (options->category) {
    index_classify(analysis);
    categories_add_those_of_rules(analysis);
    evidence_examine_rules(evidence, analysis);
  }
  if (options->function)
    doubt_names(evidence, analysis, module_that_hides_functions(analysis, options->function));
  if (filter_warn_of_unknown_names(analysis->filter))
    evidence_doubt(evidence, (Doubt){.bytes = ANY_AMOUNT, .remedy = "Check the filter's spelling."},
                   "a filter names something that is not in the recording");
}

void evidence_examine_recording(Evidence *evidence, Analysis *analysis, bool is_of_a_moment) {
  g_autoptr(GPtrArray) ranked = analysis_ranked(analysis);
  for (guint i = 0; i < ranked->len; i++)
    examine_process(evidence, ranked->pdata[i], is_of_a_moment);
  if (analysis->lacks_traces)
    evidence_doubt(
        evidence,
        (Doubt){.bytes = ANY_AMOUNT, .remedy = "Use the whole directory of the recording."},
        "a trace is absent or unreadable, so events may be missing");
  if (analysis->retired->len)
    evidence_doubt(evidence,
                   (Doubt){.bytes = ANY_AMOUNT,
                           .remedy = "Ask about one process with --pid, or give more to --keep."},
                   "processes that ended long ago were folded away");
  examine_filter(evidence, analysis);
}

Status evidence_status_within(const Evidence *evidence, uint64_t allowed) {
  if (evidence->trouble_bytes > allowed) return STATUS_TROUBLE;
  uint64_t at_worst = evidence->trouble_bytes;
  for (size_t i = 0; i < evidence->doubt_count; i++)
    at_worst = saturated_sum(at_worst, evidence->doubts[i].bytes);
  return at_worst > allowed || at_worst == ANY_AMOUNT ? STATUS_UNKNOWN : STATUS_CLEAR;
}
