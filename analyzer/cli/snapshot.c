#include "control/snapshot.h"
#include "base/text.h"
#include "cli/commands.h"
#include "leaks/doubts.h"

#include <stdio.h>

static void print_outcome(const Target *target, const ScanOutcome *outcome, unsigned number) {
  print_paragraph(STYLE_PLAIN, "Snapshot %u of process %d: %s of memory and %s, in %s. It runs on.",
                  number, target->pid, format_bytes(outcome->bytes_read).text,
                  format_plural(outcome->threads, "thread").text,
                  format_duration(outcome->nanoseconds).text);
  g_autofree char *directory = g_path_get_dirname(target->trace_path);
  g_autofree char *recording = text_shell_word(directory);
  static const char *const commands[] = {"leaks", "graph --retainers", "fragmentation"};
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
    printf("  %sheapledger %s %s --at snapshot:%u%s\n", style(STYLE_COMMAND), commands[i],
           recording, number, style(STYLE_PLAIN));
}

static void write_outcome(const Target *target, const ScanOutcome *outcome, unsigned number,
                          const char *warning) {
  JsonOut out = {.file = stdout};
  json_out_object(&out, NULL);
  json_out_unsigned(&out, "pid", (uint64_t)target->pid);
  json_out_unsigned(&out, "snapshot", number);
  json_out_string(&out, "trace", target->trace_path);
  json_out_unsigned(&out, "threads", outcome->threads);
  json_out_unsigned(&out, "scanned_bytes", outcome->bytes_read);
  json_out_unsigned(&out, "duration_ns", outcome->nanoseconds);
  json_out_array(&out, "warnings");
  if (warning) json_out_string(&out, NULL, warning);
  json_out_close(&out);
  json_out_close(&out);
}

/* An earlier scan that was killed before its first chunk took a stream, but has no number. */
static unsigned number_of(const Target *target, uint32_t stream) {
  g_autoptr(Image) image = image_open(target->trace_path, NULL);
  for (guint i = 0; image && i < image->scans->len; i++)
    if (g_array_index(image->scans, ScanInfo, i).stream->number == stream) return i + 1;
  return stream - STREAM_FIRST_SCAN + 1;
}

static bool run(Request *request, GError **error) {
  gint64 pid = 0;
  if (g_strv_length(request->arguments) != 1)
    return fail(error, "snapshot takes one argument: the pid of a process that is being recorded");
  if (!g_ascii_string_to_signed(g_strstrip(request->arguments[0]), 10, 1, INT32_MAX, &pid, NULL))
    return fail(error, "'%s' is not a pid", request->arguments[0]);

  g_autoptr(Target) target = target_open((int)pid, error);
  ScanOutcome outcome;
  if (!target || !snapshot_take(target, &outcome, error)) return false;
  unsigned number = number_of(target, outcome.stream);
  g_autofree char *warning = outcome.hindrance
                                 ? g_strdup_printf("Fewer blocks can be called lost: %s.",
                                                   why_not_stopped(outcome.hindrance))
                                 : NULL;
  if (warning) print_problem("%s", warning);
  if (request->json)
    write_outcome(target, &outcome, number, warning);
  else
    print_outcome(target, &outcome, number);
  return true;
}

const Command snapshot_command = {
    .name = "snapshot",
    .summary = "Scan a running traced process into its recording",
    .arguments = "PID",
    .description =
        "The process is paused while its memory is read, and then runs on. It needs the\n"
        "permission that a debugger needs.\n\n"
        "Example:\n"
        "  heapledger snapshot $(pidof server)\n"
        "  heapledger leaks --at snapshot:1\n",
    .flags = TAKES_JSON,
    .run = run,
};
