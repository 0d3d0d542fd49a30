/* A command of the CLI. Each has a file of its own, and a line in cli/commands.h. */
#ifndef HEAPLEDGER_CLI_COMMAND_H
#define HEAPLEDGER_CLI_COMMAND_H

#include "analysis/moment.h"
#include "base/error.h"
#include "view/view.h"

typedef enum { STATUS_DONE = 0, STATUS_CHECK_FAILED = 1, STATUS_BAD_INPUT = 2 } ExitStatus;

/* The shared options that a command takes. */
typedef enum {
  TAKES_JSON = 1,
  TAKES_AT = 2,
  TAKES_LIMIT = 4,      /* --limit and --full-stacks */
  TAKES_FILTER = 8,     /* --heap, --thread, --category, --function, --min-size, --max-size */
  TAKES_RECORDING = 16, /* --pid, --program, --rules, and where to find symbols */
  TAKES_REPORT = TAKES_JSON | TAKES_LIMIT | TAKES_FILTER | TAKES_RECORDING,
  /* Its arguments are not simply one recording: it calls request_open() itself. */
  OPENS_ITSELF = 32,
  TAKES_QUERY = 64,     /* An argument may be SQL, whose comments look like options. */
  TAKES_MARKDOWN = 128, /* --format */
} CommandFlags;

/* What the user asked for. */
typedef struct {
  GStrv arguments; /* What is left after the options. Never NULL. */
  bool json, markdown;
  size_t limit; /* 0 is no limit. */
  Moment at;
  bool at_given;
  const char *at_text; /* As typed, or NULL. */
  AnalysisOptions options;

  /* With TAKES_RECORDING and without OPENS_ITSELF, these are open when `run` is called. */
  Analysis *analysis;
  View *view;

  ExitStatus status; /* For a command that has printed why it is not STATUS_DONE. */

  /* Private. */
  bool full_stacks;
  GStrv selection;
  GPtrArray *views;
} Request;

typedef struct {
  const char *name;
  const char *summary;     /* One short line, for the list of commands. */
  const char *arguments;   /* "[RECORDING...]" if NULL. */
  const char *description; /* Ends --help. It has an example. */
  unsigned flags;          /* CommandFlags */
  size_t default_limit;
  MomentKind default_at;

  /* Its own options, or NULL. Take text with G_OPTION_ARG_FILENAME, which passes any bytes in any
   * locale. Strings are freed, and all values reset, after `run`. */
  const GOptionEntry *options;

  /* The caller prints the error, or else every open analysis's warnings, and checks stdout. */
  bool (*run)(Request *request, GError **error);

  /* In place of all the above but the name and summary, for a command that has its own rules for
   * arguments and exit statuses. argv[0] is its name. */
  int (*main)(int argc, char **argv);
} Command;

/* Among a command's own options. `files` is the address of a GStrv. */
#define SUPPRESSIONS_OPTION(files)                                                                 \
  {                                                                                                \
    "suppressions", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, files,                                      \
        "Leaks to ignore, in LeakSanitizer's or valgrind's format; may be repeated", "FILE"        \
  }

/* Opens a recording with the request's options. The request owns the view and its analysis. The
 * first one opened becomes `request->view` and `request->analysis`. */
View *request_open(Request *request, const char *const *paths, GError **error);

/* Parses the arguments, of which argv[0] is the command's name, and returns the exit status. */
int command_run(const Command *command, int argc, char **argv);

/* Prints "heapledger: MESSAGE" on stderr, made safe for a terminal. */
void print_problem(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
