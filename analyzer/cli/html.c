#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "html/page.h"

#define DEFAULT_OUTPUT "heapledger.html"

static char *output_path;
static GStrv suppression_files;

static bool run(Request *request, GError **error) {
  const char *path = output_path ?: DEFAULT_OUTPUT;
  g_autoptr(OutputFile) output = open_user_output(request->analysis->recording, path, error);
  if (!output) return false;

  bool is_file = output->temporary != NULL;
  if (!page_write(request->view, (const char *const *)suppression_files, output->file, error) ||
      !analysis_may_answer(request->analysis, error) || !output_file_commit(output, error))
    return false;
  g_autofree char *shown = text_shell_word(path);
  if (is_file) fprintf(stderr, "Wrote %s. Open it in a browser.\n", shown);
  return true;
}

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path,
     "Where to write the page (by default " DEFAULT_OUTPUT "; - is stdout)", "FILE"},
    SUPPRESSIONS_OPTION(&suppression_files),
    {0},
};

const Command html_command = {
    .name = "html",
    .summary = "One self-contained page, with a timeline and flame graphs",
    .description = "The page opens offline, and can be attached to a bug report.\n\n"
                   "Example:\n"
                   "  heapledger html -o report.html\n",
    .flags = TAKES_RECORDING | TAKES_FILTER,
    .options = options,
    .run = run,
};
