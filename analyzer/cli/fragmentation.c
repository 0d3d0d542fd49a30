#include "resident/fragmentation.h"

#include "cli/commands.h"

enum { DEFAULT_SITES = 5 };

static bool run(Request *request, GError **error) {
  g_autoptr(GPtrArray) choices =
      choices_make(request->analysis, request->at_given ? &request->at : NULL, error);
  if (!choices) return false;
  g_auto(GapEvidence) gaps = gap_evidence_of(request->analysis, choices);
  g_autoptr(Fragmentation) report =
      fragmentation_new(request->analysis, choices->pdata[0], &gaps, request->limit);
  if (request->json)
    VIEW_JSON_REPORT(request->view, fragmentation_write_json(report, request->view));
  else
    fragmentation_print(report, request->view);
  return true;
}

const Command fragmentation_command = {
    .name = "fragmentation",
    .summary = "Why resident memory exceeds live memory, and who is to blame",
    .description =
        "It explains your snapshot, or else the process and the moment at which the most\n"
        "memory was wasted. --pid and --at choose others.\n\n"
        "Example:\n"
        "  heapledger snapshot 1234 && heapledger fragmentation\n"
        "  heapledger fragmentation --at 90s --pid 1235\n",
    .flags = TAKES_REPORT | TAKES_AT,
    .default_limit = DEFAULT_SITES,
    .run = run,
};
