/* `heapledger record`. It ends by becoming the program, so signals, streams and the exit status
 * need no forwarding. */
#include "analysis/completeness.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/record_directory.h"
#include "cli/record_options.h"
#include "cli/record_preload.h"
#include "common/settings/obstacle.h"
#include "common/settings/settings.h"
#include "keeper/start.h"

#include <errno.h>
#include <unistd.h>

/* As env's. */
enum { RECORD_FAILED = 125, CANNOT_RUN = 126, NOT_FOUND = 127 };

/* Returns the program and its arguments. */
static char **parse_options(int argc, char **argv, GError **error) {
  g_autoptr(GOptionContext) context = g_option_context_new("-- PROGRAM [ARG...]");
  g_option_context_set_summary(context, record_command.summary);
  g_option_context_set_description(
      context, "Example:\n"
               "  heapledger record -o run1 -- ./server --port 8080\n\n"
               "Without this command:\n"
               "  HEAPLEDGER_OUTPUT=run1 LD_PRELOAD=/path/to/libheapledger.so ./server\n");
  g_option_context_set_strict_posix(context, true);
  g_option_context_add_main_entries(context, record_options, NULL);
  g_option_context_add_main_entries(context, start_options, NULL);
  if (!g_option_context_parse(context, &argc, &argv, error)) return NULL;
  char **program = argv + 1 + (argc > 1 && strcmp(argv[1], "--") == 0);
  if (program < argv + argc) return program;
  fail(error, "record needs a program to run, as in `heapledger record -- ./server`");
  return NULL;
}

static int refuse_program(const char *name, int error) {
  print_problem("cannot run '%s': %s", name, g_strerror(error));
  return error == ENOENT ? NOT_FOUND : CANNOT_RUN;
}

static void announce(const char *program, const char *directory, Obstacle obstacle) {
  g_autofree char *word = text_shell_word(directory);
  if (obstacle)
    print_problem("%s %s, so its allocations cannot be recorded", program, obstacle_text(obstacle));
  print_problem("recording into %s; to read it, run: heapledger summary %s", word, word);
}

static bool prepare(RecordDirectory *directory, const char *path, char **command, GError **error) {
  Obstacle obstacle = obstacle_of(path);
  if (!record_options_apply(command[0], error) ||
      !record_set_preload(!obstacle_forbids_preload(obstacle), error) ||
      !record_directory_make(directory, error) ||
      (obstacle && !record_directory_note_untraced(directory, path, command, obstacle, error)))
    return false;
  g_setenv(VARIABLE_OUTPUT, settings.directory, true);
  keeper_start_beside(directory->fd, settings.directory, settings.keep_bytes);
  announce(command[0], settings.given_directory ?: text_base_name(settings.directory), obstacle);
  return true;
}

static int record_main(int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  g_auto(RecordDirectory) directory = {.fd = -1};
  char **command = parse_options(argc, argv, &error);
  char path[PATH_MAX];
  if (command && !program_find(command[0], g_getenv("PATH"), path, sizeof path)) {
    execvp(command[0], command); /* For its reason. */
    return refuse_program(command[0], errno);
  }
  if (!command || !prepare(&directory, path, command, &error)) {
    print_problem("%s", error->message);
    return RECORD_FAILED;
  }
  execvp(command[0], command);
  return refuse_program(command[0], errno);
}

const Command record_command = {
    .name = "record",
    .summary = "Run a program and record its allocations",
    .main = record_main,
};
