#include "accounting/accounting_view.h"
#include "cli/commands.h"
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
  if (format == GRAPH_JSON) {
    view_json_begin(request->view);
    retainers_write_json(retainers, request->view);
    view_json_end(request->view);
  }
  return true;
}

/* The snapshot of the largest process that has one. */
static const MemorySnapshot *largest_snapshot(const MemorySnapshots *snapshots,
                                              Analysis *analysis) {
  g_autoptr(GPtrArray) processes = analysis_ranked(analysis);
  const MemorySnapshot *snapshot = NULL;
  for (guint i = 0; i < processes->len && !snapshot; i++)
    snapshot = memory_snapshots_find(snapshots, processes->pdata[i]);
  return snapshot;
}

static bool show_accounting(Request *request, GraphFormat format, GError **error) {
  Moment at = request->at_given ? request->at : (Moment){.kind = MOMENT_PEAK};
  /* Every process has a peak and an end, so only one needs a graph. */
  if (view_has_many_processes(request->view) && (at.kind == MOMENT_PEAK || at.kind == MOMENT_END)) {
    replay_once(request->analysis);
    g_autoptr(GPtrArray) processes = analysis_ranked(request->analysis);
    at.upid = ((const Process *)processes->pdata[0])->upid;
  }
  g_autoptr(MemorySnapshots) snapshots =
      memory_snapshots_new(request->analysis, &at, request->limit);
  Observer observer = memory_snapshots_observer(snapshots);
  if (!replay(request->analysis, &observer, 1, error)) return false;
  const MemorySnapshot *snapshot = largest_snapshot(snapshots, request->analysis);
  if (!snapshot) return fail(error, "that scan cannot be read");

  if (format == GRAPH_TREE) accounting_print(snapshot, request->view);
  if (format == GRAPH_DOT) accounting_print_dot(snapshot);
  if (format == GRAPH_JSON) {
    view_json_begin(request->view);
    accounting_write_json(snapshot, request->view);
    view_json_end(request->view);
  }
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
