#include "summary/overview.h"

#include "resident/fragmentation.h"

enum { SITE_COLUMNS = 60 };

/* A short job grows until it is done, and so does a server that is starting. */
#define SHORTEST_RUN_THAT_GROWS NS_PER_SECOND

void overview_free(Overview *overview) {
  for (size_t i = 0; i < FINDINGS; i++) g_free(overview->findings[i].text);
  leaks_free(overview->leaks);
  g_ptr_array_unref(overview->choices);
  growth_free(overview->growth);
  g_free(overview);
}

/* Takes over `sentence`. */
static char *with_first_site(char *sentence, const SiteList *sites, View *view) {
  if (!sites->count) return sentence;
  g_autofree char *taken = sentence;
  g_autofree char *place = view_stack_line(view, sites->sites[0].stack, SITE_COLUMNS);
  return g_strdup_printf("%s The largest site is %s", taken, place);
}

static Finding find_leaks(Leaks *leaks, View *view) {
  bool is_sure = !leaks->doubt && !leaks->analysis->incomplete;
  Tone if_none = is_sure ? TONE_GOOD : TONE_UNSURE;
  return (Finding){"leaks",
                   "what is lost, and where it was allocated",
                   NULL,
                   with_first_site(leaks_finding(leaks), &leaks->sites[VERDICT_LOST], view),
                   .trouble_bytes = leaks_leaked(leaks).bytes,
                   .tone = leaks->leaking ? TONE_BAD : if_none};
}

static Finding find_growth(Growth *growth, const Process *largest, View *view) {
  Finding finding = {"growth", .purpose = "what keeps growing"};
  uint64_t bytes = growth->sites.total.bytes;
  ShortText run = format_duration(growth->longest_run);
  bool is_large = bytes >= largest->figures.peak_resident_bytes / GROWTH_WHOLE_HEAP_PART;
  if (!bytes) {
    finding.text =
        g_strdup_printf("The heap as a whole does not keep growing in this run of %s.", run.text);
  } else if (growth->longest_run < SHORTEST_RUN_THAT_GROWS) {
    finding.text = g_strdup_printf("Memory grew by %s, but %s is too short a run to tell that from "
                                   "start-up.",
                                   format_bytes(bytes).text, run.text);
  } else {
    finding.text = with_first_site(growth_finding(growth), &growth->sites, view);
    finding.trouble_bytes = is_large ? bytes : 0;
  }
  finding.tone = bytes || view->analysis->incomplete ? TONE_UNSURE : TONE_GOOD;
  if (finding.trouble_bytes) finding.tone = TONE_WARN;
  finding.is_minor = !bytes || !is_large;
  return finding;
}

/* Live, trimmable and pinned are always named, and two more where they matter. */
static bool is_named(const Ledger *ledger, LedgerRow row) {
  if (!ledger_has_row(ledger, row)) return false;
  if (row == LEDGER_LIVE || row == LEDGER_TRIMMABLE || row == LEDGER_PINNED) return true;
  return (row == LEDGER_KEPT || row == LEDGER_MAPPINGS) &&
         ledger_matters(ledger, ledger->rows[row]);
}

static char *describe_resident(const Ledger *ledger, const char *moment) {
  static const struct {
    LedgerRow row;
    const char *words;
  } terms[] = {{LEDGER_LIVE, "live"},
               {LEDGER_TRIMMABLE, "trimmable"},
               {LEDGER_PINNED, "pinned"},
               {LEDGER_KEPT, "kept by the allocator"},
               {LEDGER_MAPPINGS, "in its own mappings"}};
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

static uint64_t unhealthy_gap(const Ledger *ledger) {
  return ledger_is_healthy(ledger) ? 0 : ledger_gap(ledger);
}

static Ledger best_ledger(Analysis *analysis, const Choice *choice) {
  Ledger ledger = choice->point.ledger;
  census_scan_ledger(analysis, choice->process, choice->scan, &ledger);
  return ledger;
}

/* The largest process may be sound while one of its workers is not. */
static void point_to_worse_process(Finding *finding, const Overview *overview) {
  const Choice *first = overview->choices->pdata[0];
  Ledger ledger = best_ledger(overview->analysis, first);
  uint64_t gap = unhealthy_gap(&ledger);
  if (gap <= finding->trouble_bytes) return;
  g_autofree char *opening = finding->text;
  finding->text =
      g_strdup_printf("%s The heap of %s holds about %s that is free but resident.", opening,
                      process_title(first->process).text, format_bytes(gap).text);
  finding->process = first->process;
  finding->trouble_bytes = gap;
}

static Finding find_resident(const Overview *overview) {
  const Choice *subject = overview->largest;
  const Ledger *ledger = &overview->ledger;
  Finding finding = {"fragmentation", "why RSS exceeds live memory, and who is to blame",
                     subject->process, describe_resident(ledger, subject->words),
                     .trouble_bytes = unhealthy_gap(ledger)};
  point_to_worse_process(&finding, overview);
  finding.tone = ledger->resident_bytes && ledger_is_healthy(ledger) ? TONE_GOOD : TONE_UNSURE;
  if (finding.trouble_bytes) finding.tone = TONE_WARN;
  return finding;
}

static const Choice *choice_of_largest(const GPtrArray *choices) {
  const Choice *largest = choices->pdata[0];
  for (guint i = 1; i < choices->len; i++) {
    const Choice *choice = choices->pdata[i];
    if (process_compare_rank(choice->process, largest->process) < 0) largest = choice;
  }
  return largest;
}

Overview *overview_new(View *view, const LeakOptions *leak_options,
                       const GrowthOptions *growth_options, GError **error) {
  Analysis *analysis = view->analysis;
  Leaks *leaks = leaks_find(analysis, leak_options, error);
  if (!leaks) return NULL;
  Overview *overview = g_new(Overview, 1);
  *overview = (Overview){
      .analysis = analysis, .leaks = leaks, .choices = choices_make(analysis, NULL, NULL)};
  overview->growth = growth_find(analysis, growth_options, NULL);
  overview->largest = choice_of_largest(overview->choices);
  overview->ledger = best_ledger(analysis, overview->largest);
  overview->findings[FINDING_LEAKS] = find_leaks(leaks, view);
  overview->findings[FINDING_RESIDENT] = find_resident(overview);
  overview->findings[FINDING_GROWTH] =
      find_growth(overview->growth, overview->largest->process, view);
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
    if (overview->findings[i].trouble_bytes > worst->trouble_bytes) worst = &overview->findings[i];
  return worst->trouble_bytes ? worst : NULL;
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

void overview_write_json(const Overview *overview, View *view) {
  JsonOut *out = &view->json;
  json_out_array(out, "findings");
  for (const Finding *finding = overview->findings; finding < overview->findings + FINDINGS;
       finding++) {
    json_out_object(out, NULL);
    json_out_string(out, "command", finding->command);
    json_out_string(out, "text", finding->text);
    json_out_unsigned(out, "trouble_bytes", finding->trouble_bytes);
    json_out_close(out);
  }
  json_out_close(out);
  json_out_unsigned(out, "lost_bytes", leaks_leaked(overview->leaks).bytes);
  json_out_unsigned(out, "growth_bytes", overview->growth->sites.total.bytes);
  write_resident(overview, out);
}
