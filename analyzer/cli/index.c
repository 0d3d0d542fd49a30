#include "cli/commands.h"
#include "summary/summary.h"

static bool run(Request *request, GError **error) {
  /* That asks the usual questions, whose answers are then in the index too. */
  g_autoptr(Summary) summary = summary_new(request->view, 1);
  IndexStatus status = index_save(request->analysis);
  const char *path = request->analysis->recording->paths[0];
  if (status.obstacle)
    return fail(error, "cannot save an index of '%s': %s", path, status.obstacle);
  if (request->json) {
    JsonOut *out = view_json_begin(request->view);
    json_out_unsigned(out, "index_bytes", status.file_bytes);
    json_out_unsigned(out, "replayed_records", status.replayed_steps);
    view_json_end(request->view);
  } else if (status.replayed_steps) {
    print_paragraph(STYLE_BOLD, "Read %s into the index of %s, which takes %s.",
                    format_plural(status.replayed_steps, "record").text, path,
                    format_bytes(status.file_bytes).text);
  } else {
    print_paragraph(STYLE_BOLD, "The index of %s is up to date, and takes %s.", path,
                    format_bytes(status.file_bytes).text);
  }
  return true;
}

const Command index_command = {
    .name = "index",
    .summary = "Bring a recording's index up to date, so that reports come at once",
    .arguments = "[RECORDING]",
    .description =
        "The first report does the same. The index is the file " INDEX_FILE_NAME " in the\n"
        "recording, and is safe to delete.\n\n"
        "Example:\n"
        "  heapledger index heapledger.server.4242\n",
    .flags = TAKES_JSON | TAKES_RECORDING,
    .run = run,
};
