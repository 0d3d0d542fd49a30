#include "accounting/accounting_view.h"
#include "cli/commands.h"
#include "index/seek.h"
#include "index/selection.h"
#include "leaks/retainers.h"

enum { DEFAULT_LIMIT = 30 };

typedef enum { GRAPH_TREE, GRAPH_JSON, GRAPH_DOT } GraphFormat;

static gboolean wants_retainers;
static char *format_name;

static bool choose_format(const Request *request, GraphFormat *format, GError **error) {
  static const char *const names[] = {"tree", "json", "dot"};
  *format = request->json ? GRAPH_JSON : GRAPH_TREE;
  if (!format_name) return true;
  for (*format = 0; *format < G_N_ELEMENTS(names); ++*format)
    if (g_ascii_strcasecmp(format_name, names[*format]) == 0)
      return !request->json || *format == GRAPH_JSON ||
             fail(error, "--json contradicts --format %s", format_name);
  return fail(error, "--format takes tree, json or dot, not '%s'", format_name);
}

static bool show_retainers(Request *request, GraphFormat format, GError **error) {
  g_autoptr(Retainers) retainers = retainers_find(
      request->analysis, request->at_given ? &request->at : NULL, request->limit, error);
  if (!retainers) return false;
  if (format == GRAPH_TREE) retainers_print(retainers, request->view);
  if (format == GRAPH_DOT) retainers_print_dot(retainers, request->view);
  if (format == GRAPH_JSON)
    VIEW_JSON_REPORT(request->view, retainers_write_json(retainers, request->view));
  return true;
}

/* The moment, in the largest process that reaches it. */
static GArray *choose_moment(Analysis *analysis, const Moment *at, GError **error) {
  index_update(analysis, NULL);
  g_autoptr(GPtrArray) processes = analysis_ranked(analysis);
  for (guint i = 0; i < processes->len; i++) {
    g_autoptr(GArray) moments = memory_moments(analysis, processes->pdata[i], at);
    if (moments->len) return g_steal_pointer(&moments);
  }
  index_refuse_moment(at, error);
  return NULL;
}

static Moment usual_moment(Analysis *analysis) {
  index_update(analysis, NULL);
  g_autoptr(GPtrArray) processes = analysis_ranked(analysis);
  const Process *largest = processes->pdata[0];
  if (process_can_reach(largest, index_peak(analysis, largest, largest->figures.now).point))
    return (Moment){.kind = MOMENT_PEAK};
  analysis_warn_of_fold(analysis, largest, "this is the graph of its end, and not of its peak");
  return (Moment){.kind = MOMENT_END};
}

static bool show_accounting(Request *request, GraphFormat format, GError **error) {
  Moment at = request->at_given ? request->at : usual_moment(request->analysis);
  g_autoptr(GArray) chosen = choose_moment(request->analysis, &at, error);
  if (!chosen) return false;
  g_autoptr(MemorySnapshot) snapshot = memory_snapshot_take(
      request->analysis, &g_array_index(chosen, MemoryMoment, 0), request->limit);
  if (format == GRAPH_TREE) accounting_print(snapshot, request->view);
  if (format == GRAPH_DOT) accounting_print_dot(snapshot);
  if (format == GRAPH_JSON)
    VIEW_JSON_REPORT(request->view, accounting_write_json(snapshot, request->view));
  return true;
}

static bool run(Request *request, GError **error) {
  GraphFormat format;
  if (!choose_format(request, &format, error)) return false;
  return (wants_retainers ? show_retainers : show_accounting)(request, format, error);
}

static const GOptionEntry options[] = {
    {"retainers", 0, 0, G_OPTION_ARG_NONE, &wants_retainers,
     "Show who keeps what alive, from a scan", NULL},
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "How to print it; by default a tree",
     "tree|json|dot"},
    {0},
};

const Command graph_command = {
    .name = "graph",
    .summary = "A moment's graph of memory; with --retainers, who keeps what alive",
    .description =
        "Shows how sites, categories, pools, heaps and mappings account for the memory of\n"
        "the largest process, by default at its peak. --retainers shows what points to\n"
        "what instead, by default at the last scan.\n\n"
        "Example:\n"
        "  heapledger graph --at snapshot:1\n"
        "  heapledger graph --retainers --function parse_row\n"
        "  heapledger graph --retainers --format dot | dot -Tsvg > retainers.svg\n",
    .flags = TAKES_REPORT | TAKES_AT,
    .default_limit = DEFAULT_LIMIT,
    .default_at = MOMENT_END,
    .options = options,
    .run = run,
};
