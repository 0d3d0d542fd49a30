#include "cli/commands.h"
#include "reports/retainers.h"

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

static bool run(Request *request, GError **error) {
  GraphFormat format;
  return choose_format(request, &format, error) && show_retainers(request, format, error);
}

static const GOptionEntry options[] = {
    {"retainers", 0, 0, G_OPTION_ARG_NONE, &wants_retainers,
     "Show who keeps what alive, from a scan", NULL},
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "tree (the default), json or dot",
     "FORMAT"},
    {0},
};

const Command graph_command = {
    .name = "graph",
    .summary = "A moment's graph of memory; with --retainers, who keeps what alive",
    .description = "Example:\n"
                   "  heapledger graph --retainers --function parse_row\n"
                   "  heapledger graph --retainers --format dot | dot -Tsvg > retainers.svg\n",
    .flags = TAKES_REPORT | TAKES_AT,
    .default_limit = DEFAULT_LIMIT,
    .default_at = MOMENT_END,
    .options = options,
    .run = run,
};
