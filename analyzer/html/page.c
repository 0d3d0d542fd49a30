#include "html/page.h"

#include "growth/growth_holders.h"
#include "html/details.h"
#include "html/document.h"
#include "resident/fragmentation.h"
#include "summary/summary.h"

enum {
  LARGEST_PROCESSES = 12,
  SUSPECTS = 2, /* How many more processes get detail for their leaks, and for their growth. */
  SITES = 30,
};

static void add_suspects(GPtrArray *chosen, const SiteList *sites) {
  guint limit = chosen->len + SUSPECTS;
  for (size_t i = 0; i < sites->count && chosen->len < limit; i++)
    if (!g_ptr_array_find(chosen, sites->sites[i].process, NULL))
      g_ptr_array_add(chosen, (void *)sites->sites[i].process);
}

/* The processes that get detail. The caller frees the array. */
static GPtrArray *choose_processes(const Analysis *analysis, const Overview *overview) {
  GPtrArray *chosen = analysis_ranked(analysis);
  g_ptr_array_set_size(chosen, MIN(chosen->len, LARGEST_PROCESSES));
  add_suspects(chosen, &overview->leaks->sites[VERDICT_LOST]);
  add_suspects(chosen, &overview->growth->sites);
  return chosen;
}

static void write_processes(View *view) {
  g_autoptr(GPtrArray) ranked = analysis_ranked(view->analysis);
  g_autofree Totals *totals = summary_totals(view->analysis, ranked);
  summary_write_processes(ranked, totals, view);
  json_out_array(&view->json, "notable_mappers");
  for (guint i = 0; i < ranked->len; i++) {
    const Process *process = ranked->pdata[i];
    if (summary_mappings_matter(process)) json_out_unsigned(&view->json, NULL, process->upid);
  }
  json_out_close(&view->json);
}

static void write_context(View *view, const PageOptions *options) {
  const Filter *filter = view->analysis->filter;
  g_autofree char *paths = view_recording_words(view);
  g_autofree char *arguments = g_strconcat(paths, options->shared_options, NULL);
  g_autofree char *blocks = filter_is_default(filter) ? NULL : filter_describe(filter);
  json_out_string(&view->json, "version", HEAPLEDGER_VERSION);
  json_out_string(&view->json, "arguments", arguments);
  json_out_string(&view->json, "filter", blocks);
}

static void write_finding(const Finding *finding, JsonOut *out) {
  json_out_object(out, NULL);
  finding_write_json(finding, out);
  if (finding->process) json_out_unsigned(out, "upid", finding->process->upid);
  json_out_close(out);
}

static void write_overview(View *view, const Overview *overview) {
  json_out_array(&view->json, "findings");
  for (Status status = 0; status < STATUSES; status++)
    for (size_t i = 0; i < FINDINGS; i++)
      if (evidence_status(overview->findings[i].evidence) == status)
        write_finding(&overview->findings[i], &view->json);
  json_out_close(&view->json);
  json_out_object(&view->json, "leaks");
  leaks_write_json(overview->leaks, view, (size_t)SITES * VERDICT_COUNT);
  json_out_close(&view->json);
  json_out_object(&view->json, "growth");
  growth_write_json(overview->growth, view);
  json_out_close(&view->json);
}

static void write_fragmentation(View *view, const Overview *overview) {
  const GPtrArray *choices = overview->choices;
  json_out_array(&view->json, "fragmentation");
  for (guint i = 0; i < MIN(choices->len, LARGEST_PROCESSES); i++) {
    g_autoptr(Fragmentation) report =
        fragmentation_new(view->analysis, choices->pdata[i], &overview->gaps, SITES);
    json_out_object(&view->json, NULL);
    fragmentation_write_json(report, view);
    json_out_close(&view->json);
  }
  json_out_close(&view->json);
}

static uint32_t number_frame(void *table, FrameId frame) { return frame_table_index(table, frame); }

static void write_data(View *view, const Overview *overview, const PageOptions *options) {
  g_autoptr(FrameTable) frames = frame_table_new(view->analysis->code);
  g_autoptr(GPtrArray) chosen = choose_processes(view->analysis, overview);
  view->number_frame = number_frame;
  view->numbering = frames;

  view_json_begin(view);
  write_context(view, options);
  write_processes(view);
  write_overview(view, overview);
  write_fragmentation(view, overview);
  details_write(view, frames, chosen, overview->leaks);
  frame_table_write(frames, &view->json);
  view_json_end(view);
}

bool page_write(Analysis *analysis, const PageOptions *options, FILE *file, GError **error) {
  if (!document_is_built_in(error)) return false;
  g_autoptr(View) view = view_new(analysis);
  LeakOptions leaks = {.suppressions = options->suppressions, .limit = SITES};
  g_autoptr(Overview) overview =
      overview_new(view, &leaks, &(GrowthOptions){.limit = SITES}, error);
  if (!overview) return false;
  growth_find_holders(overview->growth);

  view->json.file = document_begin(file);
  write_data(view, overview, options);
  document_end(file, view->json.file);
  return true;
}
