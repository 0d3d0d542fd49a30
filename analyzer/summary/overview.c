#include "summary/overview.h"

#include "growth/growth_holders.h"
#include "resident/fragmentation.h"
#include "summary/examine_leaks.h"

enum { SITE_COLUMNS = 60 };

void overview_free(Overview *overview) {
  for (size_t i = 0; i < FINDINGS; i++) g_free(overview->findings[i].text);
  leaks_free(overview->leaks);
  g_ptr_array_unref(overview->choices);
  gap_evidence_clear(&overview->gaps);
  growth_free(overview->growth);
  g_free(overview);
}

/* Takes over `sentence`. */
static char *with_first_site(char *sentence, const SiteList *sites, View *view) {
  size_t first = 0;
  while (first < sites->count && site_is_before_attach(&sites->sites[first])) first++;
  if (first == sites->count || view->analysis->only_scanned) return sentence;
  g_autofree char *taken = sentence;
  g_autofree char *place = view_stack_line(view, sites->sites[first].stack, SITE_COLUMNS);
  return g_strdup_printf("%s The largest site %sis %s", taken, first ? "since the attach " : "",
                         place);
}

static Finding find_leaks(Leaks *leaks, View *view) {
  bool has_stacks = !view->analysis->only_scanned;
  return (Finding){"leaks",
                   has_stacks ? "what is lost, and where it was allocated" : "what is lost",
                   .text = with_first_site(leaks_finding(leaks), &leaks->sites[VERDICT_LOST], view),
                   .evidence = &leaks->evidence};
}

/* Takes over `sentence`. */
static char *with_holder(char *sentence, Growth *growth) {
  growth_find_holders(growth);
  g_autofree char *holder = growth_describe_holder(growth, growth->sites.sites);
  if (!holder) return sentence;
  g_autofree char *taken = sentence;
  return g_strdup_printf("%s%s %s", taken, g_str_has_suffix(taken, ".") ? "" : ".", holder);
}

static Finding find_growth(Growth *growth, View *view) {
  const Evidence *evidence = &growth->evidence;
  Finding finding = {"growth", "what keeps growing", .text = growth_finding(growth),
                     .evidence = evidence};
  finding.is_minor = !evidence->trouble_bytes && !evidence_has_notable_doubt(evidence);
  if (evidence->trouble_bytes)
    finding.text = with_holder(with_first_site(finding.text, &growth->sites, view), growth);
  return finding;
}

/* Live, trimmable and pinned are always named, and others where they matter. */
static bool is_named(const Ledger *ledger, LedgerRow row) {
  if (!ledger_has_row(ledger, row)) return false;
  if (row == LEDGER_LIVE || row == LEDGER_TRIMMABLE || row == LEDGER_PINNED) return true;
  if (row == LEDGER_UNSPLIT) return ledger->no_blocks;
  return (row == LEDGER_KEPT || row == LEDGER_PYMALLOC || row == LEDGER_MAPPINGS ||
          row == LEDGER_GO_HEAP) &&
         ledger_matters(ledger, ledger->rows[row]);
}

static char *describe_resident(const Ledger *ledger, const char *moment) {
  static const struct {
    LedgerRow row;
    const char *words;
  } terms[] = {{LEDGER_LIVE, "live"},
               {LEDGER_PYMALLOC, "free in Python's arenas"},
               {LEDGER_TRIMMABLE, "trimmable"},
               {LEDGER_PINNED, "pinned"},
               {LEDGER_KEPT, "kept by the allocator"},
               {LEDGER_UNSPLIT, "of heap and mappings"},
               {LEDGER_MAPPINGS, "in its own mappings"},
               {LEDGER_GO_HEAP, "in Go's heap"}};
  if (!ledger->resident_bytes) return g_strdup("Its RSS was not recorded.");
  uint64_t other = ledger->resident_bytes;
  GString *text = g_string_new(NULL);
  g_string_printf(text, "RSS %s is %s =%s", moment, format_bytes(other).text,
                  ledger->measured ? "" : " about");
  for (size_t i = 0; i < G_N_ELEMENTS(terms); i++) {
    if (!is_named(ledger, terms[i].row)) continue;
    uint64_t bytes = ledger->rows[terms[i].row];
    g_string_append_printf(text, " %s %s +", format_bytes(bytes).text, terms[i].words);
    other = excess(other, bytes);
  }
  g_string_append_printf(text, " %s other.", format_bytes(other).text);
  return g_string_free(text, FALSE);
}

/* The largest process may be sound while one of its workers is not. */
static Finding find_resident(const Overview *overview) {
  const Choice *subject = overview->largest;
  g_autofree char *ledger = describe_resident(&overview->ledger, subject->words);
  GString *text = g_string_new(ledger);
  const Evidence *evidence = &overview->gaps.evidence;
  if (overview->gaps.worst ||
      (overview->ledger.resident_bytes && evidence_has_notable_doubt(evidence)))
    gap_evidence_describe(&overview->gaps, subject->process, text);
  return (Finding){"fragmentation", "why RSS exceeds live memory, and who is to blame",
                   overview->gaps.worst ?: subject->process, g_string_free(text, FALSE),
                   .evidence = evidence};
}

Overview *overview_new(View *view, const LeakOptions *leak_options,
                       const GrowthOptions *growth_options, GError **error) {
  Analysis *analysis = view->analysis;
  LeakOptions options = *leak_options;
  /* What each process lost before an attach is a site too, and the finding names the next. */
  if (analysis->joined_late && !analysis->only_scanned && options.limit)
    options.limit = MAX(options.limit, analysis->processes->len + 1);
  Leaks *leaks = leaks_find(analysis, &options, error);
  if (!leaks) return NULL;
  Overview *overview = g_new(Overview, 1);
  *overview = (Overview){
      .analysis = analysis, .leaks = leaks, .choices = choices_make(analysis, NULL, NULL)};
  overview->growth = growth_find(analysis, growth_options, NULL);
  examine_leaks_with(leaks, overview->growth);
  overview->largest = choices_largest(overview->choices);
  overview->gaps = gap_evidence_of(analysis, overview->choices);
  overview->ledger = choice_best_ledger(analysis, overview->largest);
  overview->findings[FINDING_LEAKS] = find_leaks(leaks, view);
  overview->findings[FINDING_RESIDENT] = find_resident(overview);
  overview->findings[FINDING_GROWTH] = find_growth(overview->growth, view);
  return overview;
}

void overview_prepare_next(const Overview *overview) {
  Analysis *analysis = overview->analysis;
  const Process *largest = overview->largest->process;
  const Choice *first = overview->choices->pdata[0];
  index_prepare_visit(analysis, largest, index_peak(analysis, largest, largest->figures.now).point);
  index_prepare_visit(analysis, first->process, first->point.point);
}

const Finding *overview_worst(const Overview *overview) {
  const Finding *worst = overview->findings;
  for (size_t i = 1; i < FINDINGS; i++)
    if (overview->findings[i].evidence->trouble_bytes > worst->evidence->trouble_bytes)
      worst = &overview->findings[i];
  return worst->evidence->trouble_bytes ? worst : NULL;
}

static void write_resident(const Overview *overview, JsonOut *out) {
  const Ledger *ledger = &overview->ledger;
  json_out_object(out, "resident");
  json_out_bool(out, "measured", ledger->measured);
  json_out_unsigned(out, "resident_bytes", ledger->resident_bytes);
  json_out_unsigned(out, "overclaimed_bytes", ledger->overclaimed_bytes);
  fragmentation_write_rows(ledger, ledger->rows, LEDGER_ROWS, out);
  json_out_close(out);
}

void finding_write_json(const Finding *finding, JsonOut *out) {
  json_out_string(out, "command", finding->command);
  status_write_json(finding->evidence, out);
  json_out_string(out, "text", finding->text);
  json_out_unsigned(out, "trouble_bytes", finding->evidence->trouble_bytes);
}

void overview_write_json(const Overview *overview, View *view) {
  JsonOut *out = &view->json;
  json_out_array(out, "findings");
  for (const Finding *finding = overview->findings; finding < overview->findings + FINDINGS;
       finding++) {
    json_out_object(out, NULL);
    finding_write_json(finding, out);
    json_out_close(out);
  }
  json_out_close(out);
  json_out_unsigned(out, "lost_bytes", leaks_leaked(overview->leaks).bytes);
  json_out_unsigned(out, "growth_bytes", overview->growth->grown_bytes);
  write_resident(overview, out);
}
