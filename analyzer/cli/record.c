/* `heapledger record`. It ends by becoming the program, so signals, streams and the exit status
 * need no forwarding. */
#include "analysis/completeness.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/record_directory.h"
#include "cli/record_preload.h"
#include "common/settings/obstacle.h"
#include "common/settings/settings.h"

#include <errno.h>
#include <unistd.h>

/* As env's. */
enum { RECORD_FAILED = 125, CANNOT_RUN = 126, NOT_FOUND = 127 };

/* Each option only sets its variable, so the two ways to record cannot differ. */
static const struct {
  const char *option, *variable;
  bool is_size;
} variables[] = {
    {"--output", VARIABLE_OUTPUT, false},    {"-o", VARIABLE_OUTPUT, false},
    {"--no-scan", VARIABLE_NO_SCAN, false},  {"--free-stacks", VARIABLE_FREE_STACKS, false},
    {"--paused", VARIABLE_PAUSED, false},    {"--sample", VARIABLE_SAMPLE, true},
    {"--max-size", VARIABLE_MAX_SIZE, true},
};

static gboolean set_variable(const char *option, const char *value, void *data, GError **error) {
  (void)data;
  size_t i = 0;
  while (strcmp(variables[i].option, option) != 0) i++;
  uint64_t bytes = 0;
  if (variables[i].is_size && !parse_size(value, &bytes, error)) {
    g_prefix_error(error, "%s: ", option);
    return false;
  }
  return g_setenv(variables[i].variable, value ?: "1", true);
}

#define SWITCH G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, set_variable
#define VALUE G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, set_variable

static const GOptionEntry entries[] = {
    {"output", 'o', VALUE, "Record into this directory (default: heapledger.PROGRAM.PID)", "DIR"},
    {"no-scan", 0, SWITCH, "Do not scan for lost blocks at exit", NULL},
    {"free-stacks", 0, SWITCH, "Also record who freed each block", NULL},
    {"paused", 0, SWITCH, "Record no allocation until the program calls heapledger_start()", NULL},
    {"sample", 0, VALUE, "Record about one block for every BYTES allocated", "BYTES"},
    {"max-size", 0, VALUE, "Stop recording when this much has been written", "BYTES"},
    {0},
};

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
  g_option_context_add_main_entries(context, entries, NULL);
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

static bool check_settings(const char *program, GError **error) {
  const char *bad = settings_read(environ, program);
  return !bad || fail(error, "cannot understand %s='%s'", bad, g_getenv(bad));
}

static bool prepare(RecordDirectory *directory, const char *path, char **command, GError **error) {
  Obstacle obstacle = obstacle_of(path);
  if (!check_settings(command[0], error) ||
      !record_set_preload(!obstacle_forbids_preload(obstacle), error) ||
      !record_directory_make(directory, error) ||
      (obstacle && !record_directory_note_untraced(directory, path, command, obstacle, error)))
    return false;
  g_setenv(VARIABLE_OUTPUT, settings.directory, true);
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
