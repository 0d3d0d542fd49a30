#include "cli/commands.h"
#include "growth/growth_holders.h"

static bool run(Request *request, GError **error) {
  GrowthOptions options = {&request->at, .limit = request->limit};
  g_autoptr(Growth) growth = growth_find(request->analysis, &options, error);
  if (!growth) return false;
  growth_find_holders(growth);
  if (request->json)
    VIEW_JSON_REPORT(request->view, growth_write_json(growth, request->view));
  else
    growth_print(growth, request->view);
  return true;
}

const Command growth_command = {
    .name = "growth",
    .summary = "What keeps growing, reachable or not",
    .description =
        "Lists the call sites, on every heap, whose live bytes keep rising, even if they are\n"
        "freed at exit. Start-up, plateaus, sawtooths and bursts are not growth. It needs no\n"
        "scan, and works on a process that is still running. --at ends the run early.\n\n"
        "Example:\n"
        "  heapledger growth /var/lib/myserver/recording",
    .flags = TAKES_REPORT | TAKES_AT,
    .default_limit = 10,
    .default_at = MOMENT_END,
    .run = run,
};
