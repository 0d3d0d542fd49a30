#include "html/reports.h"

#include "base/order.h"
#include "growth/growth_holders.h"
#include "html/moments.h"
#include "html/troubles.h"
#include "leaks/retainers.h"
#include "resident/fragmentation.h"
#include "summary/examine_leaks.h"

enum {
  BRIEF_PROCESSES = 400,
  BRIEF_SITES = 5,
  HOLDERS = 60,
  LATE_SNAPSHOTS = 3, /* Besides the first. Each costs a graph of the heap. */
};

static void write_finding(const Finding *finding, JsonOut *out) {
  json_out_object(out, NULL);
  finding_write_json(finding, out);
  if (finding->process) json_out_unsigned(out, "upid", finding->process->upid);
  json_out_close(out);
}

/* Worst first. */
static void write_findings(const Overview *overview, JsonOut *out) {
  json_out_array(out, "findings");
  for (Status status = 0; status < STATUSES; status++)
    for (int is_notable = true; is_notable >= 0; is_notable--)
      for (const Finding *finding = overview->findings; finding < overview->findings + FINDINGS;
           finding++)
        if (evidence_status(finding->evidence) == status &&
            evidence_has_notable_doubt(finding->evidence) == is_notable)
          write_finding(finding, out);
  json_out_close(out);
}

static void write_growth(const Growth *growth, View *view) {
  json_out_object(&view->json, "growth");
  growth_write_json(growth, view);
  json_out_close(&view->json);
}

/* Leaves the object open. `at` is NULL for the moment that the command picks by itself. */
static void open_leaks(const Leaks *leaks, const Moment *at, View *view) {
  json_out_object(&view->json, NULL);
  if (at) page_moment_write_name(at, &view->json);
  json_out_bool(&view->json, "has_verdicts", leaks_have_verdicts(leaks));
  leaks_write_json(leaks, view, leaks->options.limit * VERDICT_COUNT);
}

static void write_whole(View *view, const Overview *whole) {
  JsonOut *out = &view->json;
  json_out_object(out, NULL);
  json_out_unsigned(out, "upid", 0);
  write_findings(whole, out);
  json_out_array(out, "leaks");
  open_leaks(whole->leaks, NULL, view);
  json_out_close(out);
  json_out_close(out);
  write_growth(whole->growth, view);
  json_out_close(out);
}

/* ---- One process ----------------------------------------------------------------------------- */

typedef struct {
  View *view;
  const Process *process;
  bool is_brief;
  const Overview *overview; /* Of that process alone. */
  GArray *scans;            /* Moment: those that a reader can pick. */
} Subject;

static Moment moment_of_scan(Scan scan) {
  return scan.info->trigger == SCAN_AT_EXIT ? (Moment){.kind = MOMENT_END}
                                            : (Moment){MOMENT_SNAPSHOT, .value = scan.number};
}

static bool same_moment(Moment a, Moment b) { return a.kind == b.kind && a.value == b.value; }

static GArray *choose_scans(const Analysis *analysis, const Process *process) {
  GArray *scans = g_array_new(false, false, sizeof(Moment));
  unsigned count = process->image->scans->len;
  Point point;
  for (unsigned number = 1; number <= count; number++) {
    Moment moment = moment_of_scan(process_scan(process, number));
    if ((number == 1 || number + LATE_SNAPSHOTS >= count) &&
        index_scan_point(analysis, process, number, &point))
      g_array_append_val(scans, moment);
  }
  return scans;
}

static void write_retainers(const Subject *subject, const Moment *at) {
  g_autoptr(Retainers) retainers =
      retainers_of(subject->view->analysis, subject->process, at, HOLDERS);
  if (!retainers) return;
  json_out_object(&subject->view->json, "retainers");
  retainers_write_json(retainers, subject->view);
  json_out_close(&subject->view->json);
}

/* `name` is the scan that they are from, if there is one. */
static void write_leaks_of_scan(const Subject *subject, const Leaks *leaks, const Moment *name) {
  open_leaks(leaks, name, subject->view);
  if (!subject->is_brief) write_retainers(subject, leaks->options.at);
  json_out_close(&subject->view->json);
}

static void write_leaks_at(const Subject *subject, const Moment *at) {
  LeakOptions options = subject->overview->leaks->options;
  options.at = at;
  g_autoptr(Leaks) leaks = examine_leaks(subject->view->analysis, &options, NULL);
  if (leaks) write_leaks_of_scan(subject, leaks, at);
}

static void write_leaks(const Subject *subject) {
  Scan scan = {0};
  Point point;
  bool has_scan = next_wanted_scan(subject->view->analysis, subject->process, NULL, &scan, &point);
  Moment usual = has_scan ? moment_of_scan(scan) : (Moment){.kind = MOMENT_START};
  json_out_array(&subject->view->json, "leaks");
  write_leaks_of_scan(subject, subject->overview->leaks, has_scan ? &usual : NULL);
  for (guint i = 0; !subject->is_brief && i < subject->scans->len; i++) {
    const Moment *at = &g_array_index(subject->scans, Moment, i);
    if (!same_moment(*at, usual)) write_leaks_at(subject, at);
  }
  json_out_close(&subject->view->json);
}

/* Returns the number of the scan that it is about, or 0. Two moments can lead to one scan, as the
 * end does to a Python's last snapshot, so `written` is not written again. */
static unsigned write_fragmentation_at(const Subject *subject, const Moment *at, unsigned written) {
  Analysis *analysis = subject->view->analysis;
  g_autoptr(GPtrArray) choices = choices_make(analysis, at, NULL);
  if (!choices) return 0;
  const Choice *choice = choices->pdata[0];
  if (written && choice->scan == written) return written;
  g_auto(GapEvidence) gaps = gap_evidence_of(analysis, choices);
  g_autoptr(Fragmentation) report = fragmentation_new(analysis, choice, &gaps, PAGE_SITES);
  json_out_object(&subject->view->json, NULL);
  if (at) page_moment_write_name(at, &subject->view->json);
  fragmentation_write_json(report, subject->view);
  json_out_close(&subject->view->json);
  return choice->scan;
}

static void write_fragmentation(const Subject *subject) {
  json_out_array(&subject->view->json, "fragmentation");
  unsigned usual = write_fragmentation_at(subject, NULL, 0);
  for (guint i = 0; i < subject->scans->len; i++)
    write_fragmentation_at(subject, &g_array_index(subject->scans, Moment, i), usual);
  json_out_close(&subject->view->json);
}

static void write_process(View *view, const Overview *overview, const Process *process,
                          bool is_brief) {
  g_autoptr(GArray) scans = choose_scans(view->analysis, process);
  Subject subject = {view, process, is_brief, overview, scans};
  json_out_object(&view->json, NULL);
  json_out_unsigned(&view->json, "upid", process->upid);
  write_findings(overview, &view->json);
  write_leaks(&subject);
  write_growth(overview->growth, view);
  if (!is_brief) write_fragmentation(&subject);
  json_out_close(&view->json);
}

static void write_one_of_many(View *view, const Overview *whole, const Process *process,
                              bool is_brief) {
  g_auto(Narrowing) narrowing = analysis_narrow(view->analysis, process);
  LeakOptions leaks = whole->leaks->options;
  leaks.limit = is_brief ? BRIEF_SITES : PAGE_SITES;
  g_autoptr(Overview) own =
      overview_new(view, &leaks, &(GrowthOptions){.limit = leaks.limit}, NULL);
  if (!own) return;
  growth_find_holders(own->growth);
  write_process(view, own, process, is_brief);
}

/* ---- Which processes ------------------------------------------------------------------------- */

typedef struct {
  const Process *process;
  bool is_in_trouble, is_chosen;
  guint namesakes; /* How many that are like it come before it. */
} Candidate;

static int most_wanted_first(const void *left, const void *right) {
  const Candidate *a = left, *b = right;
  return ORDER_OF(b->is_chosen, a->is_chosen) ?: ORDER_OF(b->is_in_trouble, a->is_in_trouble) ?: ORDER_OF(a->namesakes, b->namesakes) ?: process_compare_rank(a->process, b->process);
}

static int earliest_first(const void *left, const void *right) {
  return ORDER_OF(((const Candidate *)left)->process->upid,
                  ((const Candidate *)right)->process->upid);
}

/* A thousand runs of a compiler must not crowd out the one run of a tool. */
static GArray *choose_candidates(const Overview *whole, const GPtrArray *chosen) {
  g_autoptr(GPtrArray) ranked = analysis_ranked(whole->analysis);
  g_autofree ProcessTrouble *troubles = troubles_by_process(whole);
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  GArray *candidates = g_array_new(false, false, sizeof(Candidate));
  for (guint i = 0; i < ranked->len; i++) {
    const Process *process = ranked->pdata[i];
    Candidate candidate = {
        process, troubles[process->upid].lost_bytes || troubles[process->upid].grown_bytes,
        .is_chosen = g_ptr_array_find((GPtrArray *)chosen, process, NULL)};
    char *kind = g_strdup_printf("%d %s", candidate.is_in_trouble, process->name);
    candidate.namesakes = GPOINTER_TO_UINT(g_hash_table_lookup(seen, kind));
    g_hash_table_insert(seen, kind, GUINT_TO_POINTER(candidate.namesakes + 1));
    g_array_append_val(candidates, candidate);
  }
  g_array_sort(candidates, most_wanted_first);
  g_array_set_size(candidates, MIN(candidates->len, BRIEF_PROCESSES));
  g_array_sort(candidates, earliest_first);
  return candidates;
}

void reports_write(View *view, const Overview *whole, const GPtrArray *chosen) {
  g_autoptr(GArray) candidates = choose_candidates(whole, chosen);
  json_out_array(&view->json, "reports");
  if (candidates->len == 1)
    write_process(view, whole, g_array_index(candidates, Candidate, 0).process, false);
  else
    write_whole(view, whole);
  for (guint i = 0; candidates->len > 1 && i < candidates->len; i++) {
    Candidate candidate = g_array_index(candidates, Candidate, i);
    write_one_of_many(view, whole, candidate.process, !candidate.is_chosen);
  }
  json_out_close(&view->json);
}
