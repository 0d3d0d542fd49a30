#include "top/top.h"

#include "cli/commands.h"
#include "leaks/top_types.h"
#include "top/sizes.h"

enum { DEFAULT_SITES = 10 };

static char *by, *lifetime, *markers[LIFETIME_MAX_MARKERS];
static gboolean freed_by, show_sizes;

#define MARKER(name, letter, index)                                                                \
  {                                                                                                \
    name, letter, 0, G_OPTION_ARG_FILENAME, &markers[index], "A moment of the lifetime rule",      \
        "MOMENT"                                                                                   \
  }

static const GOptionEntry options[] = {
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &by, "What to rank by (default: peak, or live with --at)",
     "peak|live|bytes|count|temporary|type"},
    {"lifetime", 0, 0, G_OPTION_ARG_FILENAME, &lifetime,
     "Only blocks with this lifetime, such as growth, leaks or AaBf", "RULE"},
    MARKER("moment-a", 'A', 0),
    MARKER("moment-b", 'B', 1),
    MARKER("moment-c", 'C', 2),
    MARKER("moment-d", 'D', 3),
    {"freed-by", 0, 0, G_OPTION_ARG_NONE, &freed_by, "Rank the stacks that freed the blocks", NULL},
    {"sizes", 0, 0, G_OPTION_ARG_NONE, &show_sizes, "Show a histogram of sizes in place of sites",
     NULL},
    {0},
};

static bool parse_lifetime(LifetimeQuery *query, GError **error) {
  if (lifetime) query->rule = lifetime_rule_find(lifetime, error);
  if (lifetime && !query->rule) return false;
  for (unsigned i = 0; i < LIFETIME_MAX_MARKERS; i++) {
    bool needed = query->rule && i < query->rule->markers;
    if (needed && !markers[i])
      return fail(error, "--lifetime %s (%s) needs -%c MOMENT", lifetime, query->rule->meaning,
                  'A' + i);
    if (!needed && markers[i])
      return fail(error, "-%c needs a --lifetime rule that uses it", 'A' + i);
    if (needed && !moment_parse(markers[i], &query->markers[i], error)) return false;
  }
  return true;
}

static bool parse_query(const Request *request, TopQuery *query, GError **error) {
  bool whole_lives = lifetime || freed_by || show_sizes;
  *query = (TopQuery){.by = whole_lives         ? MEASURE_BYTES
                            : request->at_given ? MEASURE_LIVE
                                                : MEASURE_PEAK,
                      .at = request->at_given ? &request->at : NULL,
                      .freed_by = freed_by,
                      .limit = request->limit};
  if ((by && !measure_parse(by, &query->by, error)) || !parse_lifetime(&query->lifetime, error))
    return false;
  if (whole_lives && (query->at || query->by == MEASURE_PEAK || query->by == MEASURE_LIVE))
    return fail(error, "--lifetime, --freed-by and --sizes go with --by bytes, count or temporary; "
                       "in place of --at, use --lifetime live -A MOMENT");
  /* It is said better so. */
  if (query->by == MEASURE_LIVE && query->at && query->at->kind == MOMENT_PEAK)
    *query = (TopQuery){.by = MEASURE_PEAK, .limit = query->limit};
  return true;
}

static bool run_by_type(Request *request, GError **error) {
  if (lifetime || freed_by || show_sizes)
    return fail(error,
                "--by type looks at a scan, so it takes no --lifetime, --freed-by or --sizes");
  g_auto(TopTypes) top = {.limit = request->limit};
  if (!parse_lifetime(&(LifetimeQuery){0}, error) ||
      !top_types_compute(&top, request->analysis, request->at_given ? &request->at : NULL, error))
    return false;
  if (request->json)
    VIEW_JSON_REPORT(request->view, top_types_write_json(&top, request->view));
  else
    top_types_print(&top, request->view);
  return true;
}

static bool run(Request *request, GError **error) {
  if (by && g_ascii_strcasecmp(by, "type") == 0) return run_by_type(request, error);
  g_auto(Top) top = {0};
  Sizes sizes = {0};
  View *view = request->view;
  if (!parse_query(request, &top.query, error)) return false;
  if (show_sizes ? !sizes_compute(&sizes, request->analysis, &top.query.lifetime, error)
                 : !top_compute(&top, request->analysis, error))
    return false;

  if (request->json)
    VIEW_JSON_REPORT(view,
                     show_sizes ? sizes_write_json(&sizes, view) : top_write_json(&top, view));
  else if (show_sizes)
    sizes_print(&sizes, view);
  else
    top_print(&top, view);
  return true;
}

const Command top_command = {
    .name = "top",
    .summary = "Which call sites matter",
    .description = "Example:\n"
                   "  heapledger top --by live --at 1.5s\n"
                   "  heapledger top --lifetime leaks -A level_loaded -B level_done -C end\n",
    .flags = TAKES_REPORT | TAKES_AT,
    .default_limit = DEFAULT_SITES,
    .options = options,
    .run = run,
};
