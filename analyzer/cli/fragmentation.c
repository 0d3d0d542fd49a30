#include "resident/fragmentation.h"

#include "cli/commands.h"

enum { DEFAULT_SITES = 5 };

static bool run(Request *request, GError **error) {
  g_autoptr(Survey) survey = survey_new(
      request->analysis, &(SurveyOptions){.at = request->at_given ? &request->at : NULL});
  Observer observer = survey_observer(survey);
  if (!replay(request->analysis, &observer, 1, error)) return false;
  g_autoptr(GPtrArray) reports = fragmentation_find(request->analysis, survey, 1, request->limit);
  if (!reports->len) return fail(error, "no process of the recording could be read");

  View *view = request->view;
  if (request->json) view_json_begin(view);
  (request->json ? fragmentation_write_json : fragmentation_print)(reports->pdata[0], view);
  if (request->json) view_json_end(view);
  return true;
}

const Command fragmentation_command = {
    .name = "fragmentation",
    .summary = "Why resident memory exceeds live memory, and who is to blame",
    .description =
        "It explains the process that has a snapshot, or else the most fragmented one. With\n"
        "no --at, it picks a snapshot, or else the moment at which the gap matters most.\n\n"
        "Example:\n"
        "  heapledger snapshot 1234 && heapledger fragmentation\n"
        "  heapledger fragmentation --at 90s --pid 1235\n",
    .flags = TAKES_REPORT | TAKES_AT,
    .default_limit = DEFAULT_SITES,
    .run = run,
};
