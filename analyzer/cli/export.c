#include "export/export.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"

#include <unistd.h>

#define FORMAT_ADDRESS(name) &name##_format,
static const ExportFormat *const FORMATS[] = {EXPORT_FORMATS(FORMAT_ADDRESS) NULL};
#define SPACED_NAME(name) " " #name
#define FORMAT_NAMES EXPORT_FORMATS(SPACED_NAME)

static char *format_name, *output_path, *measure_text;
static gboolean full_names;

static const GOptionEntry OPTIONS[] = {
    {"format", 'f', 0, G_OPTION_ARG_FILENAME, &format_name, "One of:" FORMAT_NAMES, "FORMAT"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path, "Where to write; - is stdout", "FILE"},
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &measure_text,
     "For folded: the weight (default: peak, or live with --at)",
     "peak|live|bytes|count|temporary"},
    {"full-names", 0, 0, G_OPTION_ARG_NONE, &full_names,
     "For folded: keep parameters and template arguments", NULL},
    {0},
};

static const ExportFormat *find_format(GError **error) {
  for (const ExportFormat *const *format = FORMATS; format_name && *format; format++)
    if (g_ascii_strcasecmp((*format)->name, format_name) == 0) return *format;
  if (format_name)
    fail(error, "'%s' is not a format; --format takes one of:" FORMAT_NAMES, format_name);
  else
    fail(error, "export needs --format, with one of:" FORMAT_NAMES);
  return NULL;
}

static bool check_options(const Request *request, const ExportFormat *format, GError **error) {
  if (!output_path || !*output_path) return fail(error, "export needs -o FILE, or -o - for stdout");
  if (request->at_given && !(format->flags & EXPORT_TAKES_AT))
    return fail(error, "the %s format covers the whole run, so it takes no --at", format->name);
  if ((measure_text || full_names) && !(format->flags & EXPORT_TAKES_BY))
    return fail(error, "the %s format takes no --by or --full-names", format->name);
  return true;
}

static bool check_output(const OutputFile *output, const ExportFormat *format, GError **error) {
  if (format->flags & EXPORT_NEEDS_PATH && !output->temporary)
    return fail(error, "the %s format can only be written to a regular file", format->name);
  if (format->flags & EXPORT_BINARY && isatty(fileno(output->file)))
    return fail(error, "the %s format is binary; name a file with -o", format->name);
  return true;
}

static void print_next_step(const ExportFormat *format) {
  g_autofree char *path = text_shell_word(output_path);
  if (g_str_has_prefix(format->viewer, "https:"))
    fprintf(stderr, "Wrote %s. Open it at %s\n", path, format->viewer);
  else
    fprintf(stderr, "Wrote %s. Read it with: %s %s\n", path, format->viewer, path);
}

static bool run_export(Request *request, GError **error) {
  const ExportFormat *format = find_format(error);
  if (!format || !check_options(request, format, error)) return false;
  Export export = {.analysis = request->analysis,
                   .at = request->at,
                   .at_given = request->at_given,
                   .by = request->at_given ? MEASURE_LIVE : MEASURE_PEAK,
                   .full_names = full_names};
  if (measure_text && !measure_parse(measure_text, &export.by, error)) return false;

  g_autoptr(OutputFile) output = open_user_output(request->analysis->recording, output_path, error);
  if (!output || !check_output(output, format, error)) return false;
  export.output = output;
  bool is_file = output->temporary != NULL;
  if (!format->write(&export, error) || !analysis_may_answer(request->analysis, error) ||
      !output_file_commit(output, error))
    return false;
  if (is_file) print_next_step(format);
  return true;
}

const Command export_command = {
    .name = "export",
    .summary = "Write the recording in another tool's format",
    .description =
        "The file appears whole or not at all, and is never a file of the recording.\n\n"
        "Example:\n"
        "  heapledger export --format pprof --at peak -o heap.pb.gz\n"
        "  heapledger export --format folded --by count -o - | flamegraph.pl > count.svg\n",
    .flags = TAKES_AT | TAKES_FILTER | TAKES_RECORDING,
    .default_at = MOMENT_END,
    .options = OPTIONS,
    .run = run_export,
};
