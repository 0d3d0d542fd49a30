#include "common/format/pack.h"
#include "base/text.h"
#include "cli/commands.h"
#include "index/seek.h"
#include "leaks/retention.h"

/* A pack serves every trace in its directory, so a single trace stands for all of them. */
static char *directory_of(const char *path) {
  return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_path_get_dirname(path) : g_strdup(path);
}

static void look_up_every_frame(Analysis *analysis) {
  index_update(analysis, NULL);
  for (FrameId frame = FRAME_FIRST_DEFINED; frame < analysis->code->frames->len; frame++)
    code_source(analysis->code, frame);
}

static void look_up_every_type(Analysis *analysis) {
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  for (guint i = 0; i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    for (unsigned number = 1; number <= process->image->scans->len; number++) {
      Point point;
      Scan scan = process_scan(process, number);
      if (!index_scan_point(analysis, process, number, &point)) continue;
      g_autoptr(Retention) retention =
          retention_new(index_seek(analysis, process, point), &scan,
                        (RetentionOptions){.name_globals = true, .types = TYPES_OF_ALL});
    }
  }
}

static bool write_types(Analysis *analysis, const char *directory, GError **error) {
  look_up_every_type(analysis);
  g_autoptr(GBytes) pack = types_pack(analysis->types);
  g_autofree char *path = g_build_filename(directory, TYPE_PACK_FILE_NAME, NULL);
  return pack_save(pack, path, recording_owner(analysis->recording), true, error);
}

static void print_result(const char *path, size_t bytes, const PackTotals *totals) {
  print_paragraph(STYLE_BOLD, "Stored the symbols of %s in %s (%s).",
                  format_plural(totals->modules, "module").text, path, format_bytes(bytes).text);
  if (totals->missing_modules)
    print_paragraph(STYLE_BAD, "%s could not be found, and still will be needed for names.",
                    format_plural(totals->missing_modules, "module").text);
  else
    print_paragraph(STYLE_PLAIN, "Reports on this recording no longer need the binaries.");
}

static bool write_pack(Analysis *analysis, GError **error) {
  look_up_every_frame(analysis);
  PackTotals totals;
  g_autoptr(GBytes) pack = symbolizer_pack(analysis->code->symbolizer, &totals);
  g_autofree char *directory = directory_of(analysis->recording->paths[0]);
  g_autofree char *path = g_build_filename(directory, PACK_FILE_NAME, NULL);
  if (!pack_save(pack, path, recording_owner(analysis->recording), true, error) ||
      !write_types(analysis, directory, error))
    return false;
  print_result(path, g_bytes_get_size(pack), &totals);
  return true;
}

/* With NULL, the newest recording. */
static bool pack_recording(Request *request, const char *path, GError **error) {
  g_autofree char *directory = path ? directory_of(path) : NULL;
  View *view = request_open(request, (const char *[]){directory, NULL}, error);
  return view && write_pack(view->analysis, error);
}

static bool run_pack(Request *request, GError **error) {
  const AnalysisOptions *options = &request->options;
  if (options->pid || options->programs || options->skipped_programs)
    return fail(error, "pack stores a whole recording, so it takes no --pid or --program");
  if (!request->arguments[0]) return pack_recording(request, NULL, error);
  g_autoptr(GHashTable) packed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (char **path = request->arguments; *path; path++)
    if (g_hash_table_add(packed, directory_of(*path)) && !pack_recording(request, *path, error))
      return false;
  return true;
}

const Command pack_command = {
    .name = "pack",
    .summary = "Store symbols in the recording, to read it on another machine",
    .description = "Afterwards, reports are the same with the binaries rebuilt or deleted.\n\n"
                   "Example:\n"
                   "  heapledger pack heapledger.server.4242\n",
    .flags = TAKES_RECORDING | OPENS_ITSELF,
    .run = run_pack,
};
