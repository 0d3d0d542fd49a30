#include "cli/commands.h"
#include "cli/record_options.h"
#include "index/store.h"
#include "keeper/keeper.h"
#include "read/listing.h"
#include "summary/summary.h"

#include <stdlib.h>
#include <unistd.h>

static gboolean follows;
static char *keep_text, *beside;

static const GOptionEntry options[] = {
    {"follow", 0, 0, G_OPTION_ARG_NONE, &follows,
     "Be its keeper: wait for it to begin, and go on until it has ended", NULL},
    {"keep", 0, 0, G_OPTION_ARG_FILENAME, &keep_text,
     "Fold old detail away, so that the recording takes no more than this", "BYTES|all"},
    /* For keeper/start.h: the program's pid, or 0. */
    {"beside", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &beside, NULL, NULL},
    {0},
};

static void print_size(const Analysis *analysis) {
  const char *path = analysis->recording->paths[0];
  uint64_t bytes = listing_disk_bytes(path);
  print_paragraph(STYLE_BOLD, "%s takes %s, and %s.", path, format_bytes(bytes).text,
                  analysis->recording->folded ? "its oldest events are folded" : "has every event");
}

static bool bring_up_to_date(Request *request, uint64_t keep, GError **error) {
  stores_insist();
  if (!request_open(request, (const char *const *)request->arguments, error)) return false;
  /* That asks the usual questions, whose answers are then in the index too. */
  summary_free(summary_new(request->view, 1));
  IndexStatus status = index_save(request->analysis);
  const char *path = request->analysis->recording->paths[0];
  if (status.obstacle && !keep && !follows)
    return fail(error, "cannot save an index of '%s': %s", path, status.obstacle);
  uint64_t bytes = listing_disk_bytes(path);
  if (keep && bytes > keep)
    warnings_add(request->analysis->warnings,
                 "It cannot be folded to %s: its live blocks, stacks, last scans and processes "
                 "that leaked take more.",
                 format_bytes(keep).text);
  if (request->json) {
    JsonOut *out = view_json_begin(request->view);
    json_out_unsigned(out, "index_bytes", status.file_bytes);
    json_out_unsigned(out, "replayed_records", status.replayed_steps);
    json_out_unsigned(out, "recording_bytes", bytes);
    view_json_end(request->view);
  } else if (keep || status.obstacle) {
    print_size(request->analysis);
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

static bool run(Request *request, GError **error) {
  KeeperOptions keeper = {.is_unseen = beside,
                          .program = (pid_t)g_ascii_strtoll(beside ?: "0", NULL, 10)};
  const char *directory = request->arguments[0];
  if (keep_text && !record_options_read_keep(keep_text, &keeper.keep, error)) return false;
  if ((follows || keep_text) && g_strv_length(request->arguments) != 1)
    return fail(error, "with --follow or --keep, name the directory of one recording");
  if (follows && !keeper_follow(directory, &keeper, error)) return false;
  /* It has the program's seccomp filter, which may kill what a sanitizer starts at exit. */
  if (follows && keeper.is_unseen) _exit(EXIT_SUCCESS);
  if (follows && !g_file_test(directory, G_FILE_TEST_EXISTS)) return true;
  if (keep_text && !keeper_shrink(directory, keeper.keep, error)) return false;
  return bring_up_to_date(request, keeper.keep, error);
}

const Command index_command = {
    .name = "index",
    .summary = "Bring a recording's index up to date, so that reports come at once",
    .arguments = "[RECORDING]",
    .description =
        "The first report does the same. The index is the file " INDEX_FILE_NAME " in the\n"
        "recording, and is safe to delete.\n\n"
        "--keep folds the oldest events away for good. Totals, live blocks, verdicts and\n"
        "the timeline stay exact.\n\n"
        "Example:\n"
        "  heapledger index heapledger.server.4242\n"
        "  heapledger index --follow --keep 2G /var/lib/myserver-heap\n",
    .flags = TAKES_JSON | TAKES_RECORDING | OPENS_ITSELF,
    .options = options,
    .run = run,
};
