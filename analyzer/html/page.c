#include "html/page.h"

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

static void write_context(View *view, const PageOptions *options) {
  const Filter *filter = view->analysis->filter;
  g_autofree char *paths = view_recording_words(view);
  g_autofree char *arguments = g_strconcat(paths, options->shared_options, NULL);
  g_autofree char *blocks = filter_is_default(filter) ? NULL : filter_describe(filter);
  g_autoptr(GPtrArray) ranked = analysis_ranked(view->analysis);
  json_out_string(&view->json, "version", HEAPLEDGER_VERSION);
  json_out_string(&view->json, "arguments", arguments);
  json_out_string(&view->json, "filter", blocks);
  summary_write_processes(ranked, view);
}

static void write_overview(View *view, const Overview *overview) {
  overview_write_json(overview, view);
  json_out_object(&view->json, "leaks");
  leaks_write_json(overview->leaks, view, (size_t)SITES * VERDICT_COUNT);
  json_out_close(&view->json);
  json_out_object(&view->json, "growth");
  growth_write_json(overview->growth, view);
  json_out_close(&view->json);
}

static void write_fragmentation(View *view, const Survey *survey) {
  g_autoptr(GPtrArray) reports =
      fragmentation_find(view->analysis, survey, LARGEST_PROCESSES, SITES);
  json_out_array(&view->json, "fragmentation");
  for (guint i = 0; i < reports->len; i++) {
    json_out_object(&view->json, NULL);
    fragmentation_write_json(reports->pdata[i], view);
    json_out_close(&view->json);
  }
  json_out_close(&view->json);
}

static uint32_t number_frame(void *table, FrameId frame) { return frame_table_index(table, frame); }

static void take_overview(Overview *overview, View *view) {
  Observer observers[OVERVIEW_OBSERVERS];
  overview_observers(overview, observers);
  replay(view->analysis, observers, OVERVIEW_OBSERVERS, NULL);
  g_autoptr(GPtrArray) ranked = analysis_ranked(view->analysis);
  overview_finish(overview, ranked->pdata[0], view);
}

static void write_data(View *view, const Overview *overview, const PageOptions *options) {
  g_autoptr(FrameTable) frames = frame_table_new(view->analysis->code);
  g_autoptr(GPtrArray) chosen = choose_processes(view->analysis, overview);
  view->number_frame = number_frame;
  view->numbering = frames;

  view_json_begin(view);
  write_context(view, options);
  write_overview(view, overview);
  write_fragmentation(view, overview->survey);
  details_write(view, frames, chosen, overview->leaks);
  frame_table_write(frames, &view->json);
  view_json_end(view);
}

bool page_write(Analysis *analysis, const PageOptions *options, FILE *file, GError **error) {
  if (!document_is_built_in(error)) return false;
  Leaks *leaks = leaks_new(analysis, &(LeakOptions){.suppressions = options->suppressions}, error);
  if (!leaks) return false;
  g_autoptr(Overview) overview = overview_new(leaks, SITES);
  g_autoptr(View) view = view_new(analysis);
  take_overview(overview, view);

  view->json.file = document_begin(file);
  write_data(view, overview, options);
  document_end(file, view->json.file);
  return true;
}
