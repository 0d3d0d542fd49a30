#include "attach/orders.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/attachment.h"
#include "cli/commands.h"
#include "cli/pids.h"
#include "cli/record_options.h"
#include "cli/record_preload.h"
#include "cli/snapshot_recording.h"
#include "common/file/quota.h"
#include "common/settings/settings.h"
#include "control/target.h"
#include "keeper/start.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  bool is_timed;
  uint64_t duration_ns;
  char *library;
  RecordDirectory directory; /* Made once a process has passed the first checks. */
  GArray *attached;          /* int */
  Family *family;
} Session;

static void session_clear(Session *session) {
  if (session->attached->len)
    close(session->directory.fd);
  else
    record_directory_undo(&session->directory);
  g_free(session->library);
  g_array_unref(session->attached);
  family_free(session->family);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

static GArray *parse_arguments(Session *session, char **argv, GError **error) {
  g_autofree char *duration = NULL;
  const GOptionEntry own[] = {{"for", 0, 0, G_OPTION_ARG_FILENAME, &duration,
                               "Wait this long, as in 60s or 10min, and then detach", "DURATION"},
                              {0}};
  g_autoptr(GOptionContext) context = g_option_context_new("PID...");
  g_option_context_set_summary(context, attach_command.summary);
  g_option_context_set_description(
      context, "Each process is paused for a moment, and runs on. It needs the permission that a\n"
               "debugger needs. Without --for, it records until `heapledger detach`.\n\n"
               "Example:\n"
               "  heapledger attach --for 60s $(pidof server) -o minute\n"
               "  heapledger summary minute\n");
  g_option_context_add_main_entries(context, own, NULL);
  g_option_context_add_main_entries(context, record_options, NULL);
  g_auto(GStrv) words = g_strdupv(argv);
  if (!g_option_context_parse_strv(context, &words, error)) return NULL;
  session->is_timed = duration != NULL;
  if (duration && !parse_duration(duration, &session->duration_ns, error)) {
    g_prefix_error(error, "--for: ");
    return NULL;
  }
  return pids_parse("attach", words + 1 + (g_strcmp0(words[1], "--") == 0), error);
}

/* ---- Interruptions --------------------------------------------------------------------------- */

static const int FATAL_SIGNALS[] = {SIGHUP, SIGINT, SIGTERM};
static volatile sig_atomic_t interruption;

static void note_interruption(int signal) { interruption = signal; }

static void defer_interruptions(void) {
  for (size_t i = 0; i < G_N_ELEMENTS(FATAL_SIGNALS); i++)
    if (signal(FATAL_SIGNALS[i], note_interruption) == SIG_IGN) signal(FATAL_SIGNALS[i], SIG_IGN);
  signal(SIGPIPE, SIG_IGN);
}

static void obey_interruption(void) {
  if (!interruption) return;
  fflush(stdout);
  signal(interruption, SIG_DFL);
  raise(interruption);
}

/* ---- Attaching ------------------------------------------------------------------------------- */

static bool may_attach(const Anatomy *anatomy, GError **error) {
  g_autoptr(Target) target = target_open(anatomy->pid, NULL);
  g_autofree char *directory = target ? target_directory(target) : NULL;
  if (directory)
    return fail(error,
                "process %d is being recorded already, into '%s'. `heapledger detach %d` ends that",
                anatomy->pid, directory, anatomy->pid);
  return order_may_attach(anatomy, error);
}

static bool make_directory(Session *session, const Anatomy *anatomy, GError **error) {
  g_autofree char *program = mapped_program_path(anatomy->thread);
  return session->directory.fd >= 0 ||
         snapshot_recording_make(&session->directory, g_getenv(VARIABLE_OUTPUT),
                                 &(Untraced){.pid = anatomy->pid, .program = program}, error);
}

/* A process that was handed a subdirectory has made its quota only in there. */
static void start_keeper(const Session *session, int pid) {
  DiskQuota *quota = quota_map(session->directory.fd, O_CREAT);
  if (quota && !quota->first_pid)
    quota_begin(quota, session->directory.fd, pid, settings.keep_bytes);
  if (quota) munmap(quota, sizeof *quota);
  keeper_start(settings.directory);
}

/* After an interruption, only the process itself shows whether it got as far as recording. */
static bool attach_one(Session *session, int pid, GError **error) {
  g_autoptr(Anatomy) anatomy = anatomy_open(pid, error);
  if (!anatomy || !may_attach(anatomy, error) || !make_directory(session, anatomy, error))
    return false;
  g_autoptr(Lodging) lodging =
      lodging_make(anatomy->thread, settings.directory, session->library, error);
  if (!lodging) return false;
  if (!order_attach(anatomy, lodging, error) &&
      !(interruption && target_kind(pid) == TARGET_RECORDED)) {
    lodging_undo(lodging);
    return false;
  }
  if (!session->attached->len) start_keeper(session, anatomy->pid);
  g_array_append_val(session->attached, anatomy->pid);
  family_add(session->family, anatomy->pid);
  if (!interruption) take_first_look(anatomy->pid);
  return true;
}

/* One process that fails, as a worker that has just ended, does not cost the others theirs. */
static bool attach_all(Session *session, const GArray *pids) {
  bool all = true;
  for (guint i = 0; i < pids->len && !interruption; i++) {
    g_autoptr(GError) error = NULL;
    if (attach_one(session, g_array_index(pids, int, i), &error)) continue;
    if (!interruption) print_problem("%s", error->message);
    all = false;
  }
  return all;
}

static void announce(const Session *session) {
  g_autoptr(GString) pids = g_string_new("");
  for (guint i = 0; i < session->attached->len; i++)
    g_string_append_printf(pids, " %d", g_array_index(session->attached, int, i));
  g_autofree char *word = text_shell_word(snapshot_recording_path());
  printf("Recording %s%s into %s", session->attached->len > 1 ? "processes" : "process", pids->str,
         word);
  if (session->is_timed) {
    printf(" for %s. Ctrl-C ends it sooner.\n", format_duration(session->duration_ns).text);
  } else {
    printf(".\n");
    print_next_command("watch", snapshot_recording_path());
    printf("  %sheapledger detach%s%s\n", style(STYLE_COMMAND), pids->str, style(STYLE_PLAIN));
  }
  fflush(stdout);
}

/* ---- With --for ------------------------------------------------------------------------------ */

static bool is_any_recorded(Session *session) {
  for (guint i = 0; i < session->attached->len; i++)
    if (target_kind(g_array_index(session->attached, int, i)) == TARGET_RECORDED) return true;
  g_autoptr(GArray) relatives = family_discover(session->family);
  g_array_append_vals(session->attached, relatives->data, relatives->len);
  return relatives->len > 0;
}

/* A process that is calling exec is not seen to be recorded, so one look does not count. */
static void await_end(Session *session) {
  enum { LOOK_US = 500 * 1000, LOOKS = 3 };
  gint64 end = g_get_monotonic_time() + (gint64)(session->duration_ns / 1000);
  int idle_looks = 0;
  for (gint64 left;
       !interruption && idle_looks < LOOKS && (left = end - g_get_monotonic_time()) > 0;) {
    usleep((useconds_t)MIN(left, LOOK_US));
    idle_looks = is_any_recorded(session) ? 0 : idle_looks + 1;
  }
}

static bool see_through(Session *session) {
  await_end(session);
  g_autofree char *unwanted = NULL;
  bool all = detach_all(session->family, session->attached, true, &unwanted);
  print_next_command("summary", snapshot_recording_path());
  return all;
}

static bool apply_options(GError **error) {
  return record_options_apply("", error) &&
         (!settings.paused ||
          fail(error, "cannot attach with " VARIABLE_PAUSED " set: a program that was started "
                      "without the recorder has no way to end the pause"));
}

static bool run(char **argv) {
  g_auto(Session) session = {.directory = {.fd = -1},
                             .attached = g_array_new(false, false, sizeof(int)),
                             .family = family_new(true)};
  g_autoptr(GError) error = NULL;
  g_autoptr(GArray) pids = parse_arguments(&session, argv, &error);
  if (!pids || !apply_options(&error) || !(session.library = record_find_library(&error))) {
    print_problem("%s", error->message);
    return false;
  }
  defer_interruptions();
  bool all = attach_all(&session, pids);
  if (!session.attached->len) return false;
  announce(&session);
  if (session.is_timed) all &= see_through(&session);
  return all;
}

static int attach_main(int argc, char **argv) {
  (void)argc;
  bool succeeded = run(argv);
  obey_interruption();
  return succeeded ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command attach_command = {
    .name = "attach",
    .summary = "Start recording processes that are already running",
    .main = attach_main,
};
