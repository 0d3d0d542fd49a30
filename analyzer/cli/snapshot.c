#include "control/snapshot.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/pids.h"
#include "cli/snapshot_recording.h"
#include "control/displaced_modules.h"
#include "control/twin.h"
#include "leaks/doubts.h"

#include <stdio.h>
#include <unistd.h>

static char *output;

typedef struct {
  int pid;
  unsigned number;
  char *trace;
  bool is_new; /* The process is not being recorded. */
  ScanOutcome outcome;
} Taken;

typedef struct {
  RecordDirectory directory; /* The new recording, once a process needs it. */
  bool is_filled;            /* Some snapshot went into it. */
  DisplacedModules *displaced;
  GArray *taken; /* Taken */
  GPtrArray *warnings;
} Session;

static const Taken *taken_at(const Session *session, guint index) {
  return &g_array_index(session->taken, Taken, index);
}

/* ---- What it prints -------------------------------------------------------------------------- */

static void print_taken(const Taken *taken) {
  const ScanOutcome *outcome = &taken->outcome;
  print_paragraph(
      STYLE_PLAIN,
      "Snapshot %u of process %d: %s of memory and %s, in %s. It was paused for %s, and "
      "runs on.",
      taken->number, taken->pid, format_bytes(outcome->bytes_read).text,
      format_plural(outcome->threads, "thread").text, format_duration(outcome->nanoseconds).text,
      format_duration(outcome->pause_ns).text);
  if (why_no_twin(outcome->twin))
    print_paragraph(STYLE_PLAIN, "The pause took the whole scan, since %s.",
                    why_no_twin(outcome->twin));
}

static void print_commands(const Taken *taken) {
  static const char *const commands[] = {"leaks", "graph --retainers", "fragmentation"};
  g_autofree char *directory = g_path_get_dirname(taken->trace);
  g_autofree char *recording = text_shell_word(directory);
  g_autofree char *at = g_strdup_printf(" --at snapshot:%u", taken->number);
  if (taken->is_new)
    printf("  %sheapledger summary %s%s\n", style(STYLE_COMMAND), recording, style(STYLE_PLAIN));
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
    printf("  %sheapledger %s %s%s%s\n", style(STYLE_COMMAND), commands[i], recording,
           taken->is_new ? "" : at, style(STYLE_PLAIN));
}

static bool are_read_alike(const Taken *a, const Taken *b) {
  g_autofree char *first = g_path_get_dirname(a->trace);
  g_autofree char *second = g_path_get_dirname(b->trace);
  return a->number == b->number && g_str_equal(first, second);
}

static void print_session(const Session *session) {
  for (guint i = 0; i < session->taken->len; i++) {
    const Taken *taken = taken_at(session, i);
    print_taken(taken);
    if (i + 1 == session->taken->len || !are_read_alike(taken, taken + 1)) print_commands(taken);
  }
}

static void write_taken(JsonOut *out, const Taken *taken) {
  json_out_unsigned(out, "pid", (uint64_t)taken->pid);
  json_out_unsigned(out, "snapshot", taken->number);
  json_out_string(out, "trace", taken->trace);
  json_out_bool(out, "new_recording", taken->is_new);
  json_out_unsigned(out, "threads", taken->outcome.threads);
  json_out_unsigned(out, "scanned_bytes", taken->outcome.bytes_read);
  json_out_unsigned(out, "duration_ns", taken->outcome.nanoseconds);
  json_out_unsigned(out, "pause_ns", taken->outcome.pause_ns);
  json_out_bool(out, "short_pause", taken->outcome.twin == TWIN_USED);
  json_out_string(out, "long_pause_reason", why_no_twin(taken->outcome.twin));
}

static void write_session(const Session *session) {
  JsonOut out = {.file = stdout};
  json_out_object(&out, NULL);
  write_taken(&out, taken_at(session, 0));
  json_out_array(&out, "processes");
  for (guint i = 0; i < session->taken->len; i++) {
    json_out_object(&out, NULL);
    write_taken(&out, taken_at(session, i));
    json_out_close(&out);
  }
  json_out_close(&out);
  json_out_array(&out, "warnings");
  for (guint i = 0; i < session->warnings->len; i++)
    json_out_string(&out, NULL, session->warnings->pdata[i]);
  json_out_close(&out);
  json_out_close(&out);
}

/* Takes over the text. */
static void warn(Session *session, char *warning) {
  print_problem("%s", warning);
  g_ptr_array_add(session->warnings, warning);
}

/* ---- Taking them ----------------------------------------------------------------------------- */

/* An earlier scan that was killed before its first chunk took a stream, but has no number. */
static unsigned number_of(const Target *target, uint32_t stream) {
  g_autoptr(Warnings) warnings = warnings_new();
  g_autoptr(Recording) recording =
      recording_open((const char *[]){target->trace_path, NULL}, warnings, NULL);
  if (recording) recording_read_streams(recording);
  const Image *image = recording ? recording->images->pdata[0] : NULL;
  for (guint i = 0; image && i < image->scans->len; i++)
    if (g_array_index(image->scans, ScanInfo, i).stream->number == stream) return i + 1;
  return stream - STREAM_FIRST_SCAN + 1;
}

static bool take_traced(Session *session, Taken *taken, GError **error) {
  g_autoptr(Target) target = target_open(taken->pid, error);
  if (!target || !snapshot_take(target, &taken->outcome, error)) return false;
  taken->pid = target->pid;
  taken->number = number_of(target, taken->outcome.stream);
  taken->trace = g_strdup(target->trace_path);
  if (output)
    warn(session, g_strdup_printf("Process %d is being recorded, so its snapshot went into that "
                                  "recording, and not into '%s'.",
                                  taken->pid, output));
  return true;
}

static bool take_untraced(Session *session, Taken *taken, GError **error) {
  g_autoptr(Untraced) untraced = untraced_open(taken->pid, error);
  if (!untraced) return false;
  if (session->directory.fd < 0 &&
      !snapshot_recording_make(&session->directory, output, untraced, error))
    return false;
  g_autofree char *name =
      untraced_snapshot(untraced, session->directory.fd, &taken->outcome, error);
  if (!name) return false;
  *taken = (Taken){untraced->pid, 1, g_build_filename(snapshot_recording_path(), name, NULL), true,
                   taken->outcome};
  displaced_modules_take(session->displaced, untraced->thread, untraced->modules);
  session->is_filled = true;
  return true;
}

static bool take(Session *session, int pid, GError **error) {
  Taken taken = {.pid = pid};
  TargetKind kind = target_kind(pid);
  bool is_traced = kind == TARGET_RECORDED || (kind == TARGET_STOPPED && !output);
  if (!(is_traced ? take_traced : take_untraced)(session, &taken, error)) return false;
  g_array_append_val(session->taken, taken);
  if (taken.outcome.hindrance)
    warn(session, g_strdup_printf("Fewer blocks can be called lost: %s.",
                                  why_not_stopped(taken.outcome.hindrance)));
  return true;
}

/* One process that fails, as a worker that has just ended, does not cost the others theirs. */
static bool take_all(Session *session, const GArray *pids, GError **error) {
  g_autoptr(GError) last = NULL;
  for (guint i = 0; i < pids->len; i++) {
    GError *cause = NULL;
    if (take(session, g_array_index(pids, int, i), &cause)) continue;
    if (last) print_problem("%s", last->message);
    g_clear_error(&last);
    last = cause;
  }
  return !last || fail(error, "%s", last->message);
}

static void clear_taken(void *taken) { g_free(((Taken *)taken)->trace); }

static bool run(Request *request, GError **error) {
  g_autoptr(GArray) pids = pids_parse("snapshot", request->arguments, error);
  if (!pids) return false;
  g_autoptr(DisplacedModules) displaced = displaced_modules_new();
  g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GArray) taken = g_array_new(false, false, sizeof(Taken));
  g_array_set_clear_func(taken, clear_taken);
  Session session = {{.fd = -1}, false, displaced, taken, warnings};
  bool took_all = take_all(&session, pids, error);
  g_autoptr(GError) cause = NULL;
  if (!displaced_modules_pack(displaced, snapshot_recording_path(), &cause))
    warn(&session, g_strdup_printf("Its symbols could not be stored: %s.", cause->message));
  if (session.is_filled)
    close(session.directory.fd);
  else
    record_directory_undo(&session.directory);
  if (taken->len) (request->json ? write_session : print_session)(&session);
  return took_all;
}

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Make the new recording here (default: heapledger.PROGRAM.PID)", "DIR"},
    {0},
};

const Command snapshot_command = {
    .name = "snapshot",
    .summary = "Scan the memory of running processes, traced or not",
    .arguments = "PID...",
    .description =
        "The scan of a process that is being recorded goes into that recording. Any others\n"
        "get a new one, and nothing is loaded into them. Each is paused for a moment, and\n"
        "runs on. It needs the permission that a debugger needs.\n\n"
        "Example:\n"
        "  heapledger snapshot $(pidof server) -o now\n"
        "  heapledger summary now\n",
    .flags = TAKES_JSON,
    .options = options,
    .run = run,
};
