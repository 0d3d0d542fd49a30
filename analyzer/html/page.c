#include "html/page.h"

#include "base/text.h"
#include "growth/growth_holders.h"
#include "html/details.h"
#include "html/document.h"
#include "html/reports.h"
#include "html/troubles.h"
#include "summary/summary.h"

enum {
  LARGEST_PROCESSES = 12,
  SUSPECTS = 2, /* How many more processes get detail for their leaks, and for their growth. */
  OTHER_PROGRAMS = 12,
};

static void add_once(GPtrArray *chosen, const Process *process) {
  if (!g_ptr_array_find(chosen, process, NULL)) g_ptr_array_add(chosen, (void *)process);
}

static void add_suspects(GPtrArray *chosen, const SiteList *sites) {
  guint limit = chosen->len + SUSPECTS;
  for (size_t i = 0; i < sites->count && chosen->len < limit; i++)
    add_once(chosen, sites->sites[i].process);
}

/* The largest run of each, so that a build's compilers do not crowd out its one small tool. */
static void add_other_programs(GPtrArray *chosen, const Analysis *analysis) {
  g_autoptr(GPtrArray) ranked = analysis_ranked(analysis);
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  guint limit = chosen->len + OTHER_PROGRAMS;
  for (guint i = 0; i < ranked->len && chosen->len < limit; i++) {
    const Process *process = ranked->pdata[i];
    if (g_hash_table_add(names, (char *)process->name)) add_once(chosen, process);
  }
}

/* The processes that get detail. The caller frees the array. */
static GPtrArray *choose_processes(const Analysis *analysis, const Overview *overview) {
  GPtrArray *chosen = analysis_ranked(analysis);
  g_ptr_array_set_size(chosen, MIN(chosen->len, LARGEST_PROCESSES));
  add_suspects(chosen, &overview->leaks->sites[VERDICT_LOST]);
  add_suspects(chosen, &overview->growth->sites);
  add_once(chosen, overview->findings[FINDING_RESIDENT].process);
  add_other_programs(chosen, analysis);
  return chosen;
}

static void write_processes(View *view, const Overview *overview) {
  JsonOut *out = &view->json;
  g_autoptr(GPtrArray) ranked = analysis_ranked(view->analysis);
  g_autofree Totals *totals = summary_totals(view->analysis, ranked);
  g_autofree ProcessTrouble *troubles = troubles_by_process(overview);
  summary_write_processes(ranked, totals, view);
  json_out_array(out, "process_facts");
  for (guint i = 0; i < ranked->len; i++) {
    const Process *process = ranked->pdata[i];
    json_out_object(out, NULL);
    json_out_string(out, "selector", process_selector(process).text);
    json_out_bool(out, "joined_late", process_joined_late(process));
    json_out_bool(out, "lacks_blocks", process_has_unknown_blocks(process));
    json_out_bool(out, "maps_much", summary_mappings_matter(process));
    json_out_unsigned(out, "lost_bytes", troubles[process->upid].lost_bytes);
    json_out_unsigned(out, "grown_bytes", troubles[process->upid].grown_bytes);
    json_out_close(out);
  }
  json_out_close(out);
}

/* What the commands that the page suggests need, to give the same figures. */
static void write_command_words(View *view, const char *const *suppressions) {
  JsonOut *out = &view->json;
  g_autofree char *paths = view_recording_words(view);
  json_out_string(out, "recording", paths);
  json_out_array(out, "options");
  for (char **option = view->selection; option && *option; option++)
    json_out_string(out, NULL, *option);
  json_out_close(out);
  json_out_array(out, "suppressions");
  for (; suppressions && *suppressions; suppressions++) {
    g_autofree char *word = text_shell_word(*suppressions);
    json_out_string(out, NULL, word);
  }
  json_out_close(out);
}

static void write_context(View *view) {
  const Filter *filter = view->analysis->filter;
  g_autofree char *blocks = filter_is_default(filter) ? NULL : filter_describe(filter);
  json_out_string(&view->json, "version", HEAPLEDGER_VERSION);
  json_out_string(&view->json, "filter", blocks);
}

static uint32_t number_frame(void *table, FrameId frame) { return frame_table_index(table, frame); }

static void write_data(View *view, const Overview *overview) {
  g_autoptr(FrameTable) frames = frame_table_new(view->analysis->code);
  g_autoptr(GPtrArray) chosen = choose_processes(view->analysis, overview);
  view->number_frame = number_frame;
  view->numbering = frames;

  view_json_begin(view);
  write_context(view);
  write_command_words(view, overview->leaks->options.suppressions);
  write_processes(view, overview);
  reports_write(view, overview, chosen);
  details_write(view, frames, chosen, overview->leaks);
  frame_table_write(frames, &view->json);
  view_json_end(view);
}

bool page_write(View *view, const char *const *suppressions, FILE *file, GError **error) {
  LeakOptions leaks = {.suppressions = suppressions, .limit = PAGE_SITES};
  g_autoptr(Overview) overview =
      overview_new(view, &leaks, &(GrowthOptions){.limit = PAGE_SITES}, error);
  if (!overview) return false;
  growth_find_holders(overview->growth);

  view->json.file = document_begin(file);
  write_data(view, overview);
  document_end(file, view->json.file);
  return true;
}
