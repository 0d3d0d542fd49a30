#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "html/page.h"

#include <inttypes.h>

#define DEFAULT_OUTPUT "heapledger.html"

static char *output_path;
static GStrv suppression_files;

static void add_text_option(GString *words, const char *name, const char *value) {
  if (!value) return;
  g_autofree char *word = text_shell_word(value);
  g_string_append_printf(words, " --%s=%s", name, word);
}

/* The options that decide which blocks a report counts, and where. The caller frees them. */
static char *shared_options(const AnalysisOptions *options) {
  const FilterOptions *filter = &options->filter;
  GString *words = g_string_new(NULL);
  add_text_option(words, "rules", options->rules);
  add_text_option(words, "heap", filter->heap);
  add_text_option(words, "thread", filter->thread);
  add_text_option(words, "category", filter->category);
  add_text_option(words, "function", filter->function);
  if (filter->min_size) g_string_append_printf(words, " --min-size %" PRIu64, filter->min_size);
  if (filter->size_limit)
    g_string_append_printf(words, " --max-size %" PRIu64, filter->size_limit - 1);
  for (char **name = options->programs; name && *name; name++)
    add_text_option(words, "program", *name);
  for (char **name = options->skipped_programs; name && *name; name++)
    add_text_option(words, "skip-program", *name);
  if (options->pid) g_string_append_printf(words, " --pid %" PRIu32, options->pid);
  return g_string_free(words, false);
}

static bool run(Request *request, GError **error) {
  const char *path = output_path ?: DEFAULT_OUTPUT;
  g_autoptr(OutputFile) output = open_user_output(request->analysis->recording, path, error);
  if (!output) return false;
  g_autofree char *shared = shared_options(&request->options);
  PageOptions options = {(const char *const *)suppression_files, shared};
  bool is_file = output->temporary != NULL;
  if (!page_write(request->analysis, &options, output->file, error) ||
      !output_file_commit(output, error))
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
