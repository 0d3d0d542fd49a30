#include "compare/diff.h"
#include "cli/commands.h"

#include <string.h>

enum { DEFAULT_SITES = 10 };

static char *measure_text;
static GStrv suppression_files;

static const GOptionEntry OPTIONS[] = {
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &measure_text,
     "What to compare (default: peak, or live with a moment)", "peak|live|bytes|count|temporary"},
    SUPPRESSIONS_OPTION(&suppression_files),
    {0},
};

/* The '@' before the moment, or NULL. Paths and the names of marks may hold one too. */
static const char *find_moment(const char *argument) {
  if (g_file_test(argument, G_FILE_TEST_EXISTS)) return NULL;
  for (const char *at = argument + strlen(argument); at-- > argument;) {
    if (*at != '@') continue;
    g_autofree char *path = g_strndup(argument, (size_t)(at - argument));
    if (!*path || g_file_test(path, G_FILE_TEST_EXISTS)) return at;
  }
  return NULL;
}

static bool open_side(Request *request, const char *argument, DiffSide *side, GError **error) {
  const char *moment = find_moment(argument);
  *side = (DiffSide){.at = request->at, .name = argument};
  if (moment && !moment_parse(moment + 1, &side->at, error)) return false;
  g_autofree char *path =
      moment ? g_strndup(argument, (size_t)(moment - argument)) : g_strdup(argument);
  side->view = request_open(request, (const char *[]){*path ? path : NULL, NULL}, error);
  return side->view != NULL;
}

static bool run_diff(Request *request, GError **error) {
  char **arguments = request->arguments;
  if (g_strv_length(arguments) != SIDES)
    return fail(error,
                "diff takes two recordings, or two moments such as RECORDING@1s RECORDING@end");
  bool has_moment =
      request->at_given || find_moment(arguments[BEFORE]) || find_moment(arguments[AFTER]);
  Measure by = has_moment ? MEASURE_LIVE : MEASURE_PEAK;
  if (measure_text && !measure_parse(measure_text, &by, error)) return false;

  DiffSide sides[SIDES];
  for (int side = BEFORE; side < SIDES; side++)
    if (!open_side(request, arguments[side], &sides[side], error)) return false;
  g_autoptr(Diff) diff = diff_new(sides, by, (const char *const *)suppression_files, error);
  if (!diff) return false;
  if (request->markdown)
    diff_print_markdown(diff, request->limit);
  else
    (request->json ? diff_print_json : diff_print_text)(diff, request->limit);
  return true;
}

const Command diff_command = {
    .name = "diff",
    .summary = "What changed between two runs, or two moments of one",
    .arguments = "BEFORE AFTER",
    .description =
        "BEFORE and AFTER are each RECORDING, RECORDING@MOMENT, or @MOMENT for the newest\n"
        "recording. Sites are matched by name, so addresses and moved lines do not matter.\n\n"
        "Example:\n"
        "  heapledger diff main.rec branch.rec\n"
        "  heapledger diff server.rec@60s server.rec@end\n",
    .flags = TAKES_REPORT | TAKES_MARKDOWN | TAKES_AT | OPENS_ITSELF,
    .default_limit = DEFAULT_SITES,
    .default_at = MOMENT_END,
    .options = OPTIONS,
    .run = run_diff,
};
