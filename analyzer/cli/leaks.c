#include "cli/commands.h"
#include "summary/examine_leaks.h"

enum { DEFAULT_LIMIT = 20 };

static GStrv suppression_files;

static bool run(Request *request, GError **error) {
  LeakOptions options = {.at = request->at_given ? &request->at : NULL,
                         .suppressions = (const char *const *)suppression_files,
                         .limit = request->limit,
                         .is_brief = !request->json && request->limit == DEFAULT_LIMIT};
  g_autoptr(Leaks) leaks = examine_leaks(request->analysis, &options, error);
  if (!leaks) return false;

  if (request->json)
    VIEW_JSON_REPORT(request->view, leaks_write_json(leaks, request->view, request->limit));
  else
    leaks_print(leaks, request->view, request->limit != DEFAULT_LIMIT);
  return true;
}

static const GOptionEntry options[] = {
    SUPPRESSIONS_OPTION(&suppression_files),
    {0},
};

const Command leaks_command = {
    .name = "leaks",
    .summary = "What is lost, and what is only still allocated",
    .description =
        "Verdicts come from the scan at exit or, for a process that did not get to exit,\n"
        "from its last snapshot.\n\n"
        "Example:\n"
        "  heapledger leaks --suppressions lsan.supp\n"
        "  heapledger leaks --at snapshot:1\n",
    .flags = TAKES_REPORT | TAKES_AT,
    .default_limit = DEFAULT_LIMIT,
    .default_at = MOMENT_END,
    .options = options,
    .run = run,
};
