#include "summary/summary.h"

#include "cli/commands.h"

enum { DEFAULT_SITES = 5 };

static bool run(Request *request, GError **error G_GNUC_UNUSED) {
  g_autoptr(Summary) summary = summary_new(request->view, request->limit);
  if (request->json)
    VIEW_JSON_REPORT(request->view, summary_write_json(summary, request->view));
  else
    summary_print(summary, request->view);
  return true;
}

const Command summary_command = {
    .name = "summary",
    .summary = "What happened, what looks wrong, and which command to run next",
    .description = "Example:\n"
                   "  heapledger summary heapledger.server.4242\n",
    .flags = TAKES_REPORT,
    .default_limit = DEFAULT_SITES,
    .run = run,
};
