#include "compare/check.h"
#include "cli/commands.h"

#include <string.h>

enum { DEFAULT_SITES = 5 };

static char *max_lost, *max_peak, *max_allocations;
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
    {"suppressions", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &suppression_files,
     "Leaks to ignore, in LeakSanitizer's or valgrind's format; may be repeated", "FILE"},
    {0},
};

static bool add_limit(Check *check, LimitKind kind, const char *text, const char *category,
                      GError **error) {
  if (!text) return true;
  uint64_t allowed = 0;
  if (!(kind == LIMIT_ALLOCATIONS ? parse_count : parse_size)(text, &allowed, error)) {
    g_prefix_error(error, "%s: ", limit_option(kind));
    return false;
  }
  check_add_limit(check, kind, allowed, category);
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
  if (!add_limit(check, LIMIT_LOST, max_lost, NULL, error) ||
      !add_limit(check, LIMIT_PEAK, max_peak, NULL, error) ||
      !add_limit(check, LIMIT_ALLOCATIONS, max_allocations, NULL, error))
    return false;
  for (char **budget = budgets; budget && *budget; budget++)
    if (!add_budget(check, *budget, error)) return false;
  return check->limits->len > 0 ||
         fail(error, "check needs a limit: --max-lost, --max-peak, --max-allocations or --budget");
}

static bool run_check(Request *request, GError **error) {
  g_autoptr(Check) check = check_new(request->analysis);
  if (!add_limits(check, error) ||
      !check_run(check, (const char *const *)suppression_files, request->limit, error))
    return false;
  (request->json ? check_print_json : check_print_text)(check, request->view);
  if (!check_passed(check)) request->status = STATUS_CHECK_FAILED;
  return true;
}

const Command check_command = {
    .name = "check",
    .summary = "A gate for CI: exit with 1 if a limit is exceeded",
    .description = "It never passes if events may be missing, or on --max-lost with no scan.\n\n"
                   "Example:\n"
                   "  heapledger check --max-lost 0 --max-peak 256MiB\n"
                   "  heapledger check --rules my.rules --budget Cache=64MiB\n",
    .flags = TAKES_REPORT,
    .default_limit = DEFAULT_SITES,
    .options = OPTIONS,
    .run = run_check,
};
