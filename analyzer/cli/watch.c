#include "cli/commands.h"
#include "cli/record_directory.h"
#include "watch/canvas.h"
#include "watch/keys.h"
#include "watch/piped.h"

enum { PIPED_ROWS = 5 };

static char *interval_text;

static const GOptionEntry OPTIONS[] = {
    {"interval", 0, 0, G_OPTION_ARG_FILENAME, &interval_text,
     "The time between looks (default: 1s)", "TIME"},
    {0},
};

/* A `record` that was just put in the background may not have begun its first trace. */
static void await_recording(const char *path) {
  enum { LOOK_US = 20 * 1000, LOOKS = 100 };
  if (!path || g_file_test(path, G_FILE_TEST_IS_REGULAR)) return;
  for (int i = 0; i < LOOKS && !holds_recording(path); i++) g_usleep(LOOK_US);
}

static bool run(Request *request, GError **error) {
  g_auto(Outlook) outlook = {(const char *const *)request->arguments, &request->options,
                             .interval = NS_PER_SECOND};
  if (interval_text && !parse_duration(interval_text, &outlook.interval, error)) {
    g_prefix_error(error, "--interval: ");
    return false;
  }
  await_recording(request->arguments[0]);
  if (!outlook_renew(&outlook, error)) return false;
  return canvas_open() ? watch_interactively(&outlook, error)
                       : watch_plainly(&outlook, PIPED_ROWS, error);
}

const Command watch_command = {
    .name = "watch",
    .summary = "A live view of a running program's memory, like top",
    .arguments = "[RECORDING]",
    .description = "The last line shows the keys, and q leaves. Into a pipe or a file it prints\n"
                   "plain text, until the program has ended.\n\n"
                   "Example:\n"
                   "  heapledger watch heapledger.server.4242\n"
                   "  heapledger watch --interval 1min >memory.log\n",
    .flags = TAKES_FILTER | TAKES_RECORDING | OPENS_ITSELF,
    .options = OPTIONS,
    .run = run,
};
