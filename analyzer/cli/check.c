#include "compare/check.h"
#include "cli/commands.h"

#include <string.h>

enum { DEFAULT_SITES = 5 };

static gboolean no_new_leaks;
static char *baseline_path, *max_lost, *max_peak, *max_allocations;
static GStrv budgets, suppression_files;

static const GOptionEntry OPTIONS[] = {
    {"max-lost", 0, 0, G_OPTION_ARG_FILENAME, &max_lost,
     "The most that all processes may lose, directly or not", "BYTES"},
    {"max-peak", 0, 0, G_OPTION_ARG_FILENAME, &max_peak,
     "The most that any process may hold at once", "BYTES"},
    {"max-allocations", 0, 0, G_OPTION_ARG_FILENAME, &max_allocations,
     "The most allocations by all processes", "N"},
    {"budget", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &budgets,
     "The most that a category may hold at once; may be repeated", "CATEGORY=BYTES"},
    {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &baseline_path,
     "Limits such as +10% or +1MiB are on top of this recording's figures", "RECORDING"},
    {"no-new-leaks", 0, 0, G_OPTION_ARG_NONE, &no_new_leaks,
     "Fail on lost bytes at a site that lost none in the baseline", NULL},
    SUPPRESSIONS_OPTION(&suppression_files),
    {0},
};

static bool parse_percent(const char *text, double *percent, GError **error) {
  *percent = g_ascii_strtod(text, NULL);
  return g_regex_match_simple("^\\s*(\\d+\\.?\\d*|\\.\\d+)\\s*%$", text, G_REGEX_RAW, 0) ||
         fail(error, "'%s' is not a percentage; write it like +10%% or +2.5%%", text);
}

static bool parse_allowance(LimitKind kind, const char *typed, Allowance *allowance,
                            GError **error) {
  g_autofree char *text = g_strstrip(g_strdup(typed));
  bool is_percentage = g_str_has_suffix(text, "%");
  allowance->is_relative = *text == '+';
  if (is_percentage && !allowance->is_relative)
    return fail(error, "a percentage is a rise above the baseline; write it like +10%%");
  if (allowance->is_relative && !baseline_path)
    return fail(error, "'%s' is relative, so it needs --baseline RECORDING", text);
  const char *figure = text + allowance->is_relative;
  if (is_percentage) return parse_percent(figure, &allowance->percent, error);
  return (kind == LIMIT_ALLOCATIONS ? parse_count : parse_size)(figure, &allowance->amount, error);
}

static bool add_limit(Check *check, LimitKind kind, const char *text, const char *category,
                      GError **error) {
  if (!text) return true;
  Allowance allowance = {0};
  if (!parse_allowance(kind, text, &allowance, error)) {
    g_prefix_error(error, "%s: ", limit_option(kind));
    return false;
  }
  check_add_limit(check, kind, allowance, category);
  return true;
}

static bool add_budget(Check *check, const char *text, GError **error) {
  const char *equals = strrchr(text, '=');
  if (!equals || equals == text)
    return fail(error, "--budget takes CATEGORY=BYTES, such as Cache=64MiB, not '%s'", text);
  g_autofree char *category = g_strndup(text, (size_t)(equals - text));
  return add_limit(check, LIMIT_BUDGET, equals + 1, g_strstrip(category), error);
}

static bool add_limits(Check *check, GError **error) {
  if (no_new_leaks && !baseline_path)
    return fail(error, "--no-new-leaks needs --baseline RECORDING");
  if (no_new_leaks) check_add_limit(check, LIMIT_NEW_LEAKS, (Allowance){.is_relative = true}, NULL);
  if (!add_limit(check, LIMIT_LOST, max_lost, NULL, error) ||
      !add_limit(check, LIMIT_PEAK, max_peak, NULL, error) ||
      !add_limit(check, LIMIT_ALLOCATIONS, max_allocations, NULL, error))
    return false;
  for (char **budget = budgets; budget && *budget; budget++)
    if (!add_budget(check, *budget, error)) return false;
  return check->limits->len > 0 ||
         fail(error, "check needs a limit: --max-lost, --max-peak, --max-allocations, "
                     "--budget or --no-new-leaks");
}

static bool open_baseline(Request *request, Analysis **baseline, GError **error) {
  if (!baseline_path) return true;
  if (request->options.pid)
    return fail(error, "a pid means nothing in the baseline; choose processes with --program");
  View *view = request_open(request, (const char *[]){baseline_path, NULL}, error);
  if (!view) g_prefix_error(error, "--baseline: ");
  *baseline = view ? view->analysis : NULL;
  return view != NULL;
}

static bool run_check(Request *request, GError **error) {
  g_autoptr(Check) check = check_new(request->analysis);
  CheckOptions options = {NULL, (const char *const *)suppression_files, request->limit};
  if (!add_limits(check, error) || !open_baseline(request, &options.baseline, error) ||
      !check_run(check, &options, error))
    return false;
  if (request->markdown)
    check_print_markdown(check, request->view, request->limit);
  else
    (request->json ? check_print_json : check_print_text)(check, request->view);
  if (!check_passed(check)) request->status = STATUS_CHECK_FAILED;
  return true;
}

const Command check_command = {
    .name = "check",
    .summary = "A gate for CI: exit with 1 if a limit is exceeded",
    .description =
        "It never passes if events may be missing, or on --max-lost with no scan.\n\n"
        "Example:\n"
        "  heapledger check --max-lost 0 --max-peak 256MiB\n"
        "  heapledger check --rules my.rules --budget Cache=64MiB\n"
        "  heapledger check --baseline main.rec --max-peak +10% --no-new-leaks branch.rec\n",
    .flags = TAKES_REPORT | TAKES_MARKDOWN,
    .default_limit = DEFAULT_SITES,
    .options = OPTIONS,
    .run = run_check,
};
