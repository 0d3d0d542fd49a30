/* Picks the command. */
#include "cli/commands.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>

#define COMMAND_ADDRESS(name) &name##_command,
static const Command *const commands[] = {COMMANDS(COMMAND_ADDRESS) NULL};

static void print_usage(FILE *file) {
  fputs("Usage:\n"
        "  heapledger COMMAND [OPTION...] [RECORDING...]\n\n"
        "Records every allocation of a program, and explains what leaked, what keeps growing,\n"
        "why resident memory exceeds live memory, and who holds it.\n\n"
        "Start from the symptom:\n"
        "  Not sure      heapledger record -- ./program; heapledger summary\n"
        "  It leaks      heapledger record -- ./program; heapledger leaks\n"
        "  RSS is high   heapledger snapshot PID; heapledger fragmentation\n"
        "  It grows now  heapledger attach --for 60s PID; heapledger growth\n"
        "  In CI         heapledger record -- ./tests && heapledger check --max-lost 0\n\n"
        "Commands:\n",
        file);
  for (const Command *const *command = commands; *command; command++)
    fprintf(file, "  %-14s %s\n", (*command)->name, (*command)->summary);
  fputs("\nA report with no RECORDING reads the newest one in the current directory.\n"
        "`heapledger COMMAND --help` lists a command's options.\n",
        file);
}

static const Command *find_command(const char *name) {
  const char *names[G_N_ELEMENTS(commands)] = {NULL};
  for (size_t i = 0; commands[i]; i++) {
    if (strcmp(commands[i]->name, name) == 0) return commands[i];
    names[i] = commands[i]->name;
  }
  const char *nearest = text_nearest(name, names);
  if (nearest)
    print_problem("'%s' is not a command. Did you mean '%s'?", name, nearest);
  else
    print_problem("'%s' is not a command; `heapledger --help` lists them", name);
  return NULL;
}

/* GOption prints its help by g_print(), which in the C locale makes a "?" of its ellipsis. */
static void print_help(const char *text) {
  g_auto(GStrv) parts = g_strsplit(text, "…", -1);
  g_autofree char *plain = g_strjoinv("...", parts);
  fputs(plain, stdout);
}

static int dispatch(int argc, char **argv) {
  if (argc < 2) {
    print_usage(stderr);
    return STATUS_BAD_INPUT;
  }
  if (g_strv_contains((const char *[]){"--version", "-V", "version", NULL}, argv[1])) {
    puts("heapledger " HEAPLEDGER_VERSION);
    return STATUS_DONE;
  }
  bool help = g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1]);
  if (help && argc == 2) {
    print_usage(stdout);
    return STATUS_DONE;
  }
  char *help_arguments[] = {argv[2], "--help", NULL};
  char **arguments = help ? help_arguments : argv + 1;
  const Command *command = find_command(arguments[0]);
  if (!command) return STATUS_BAD_INPUT;
  g_autofree char *name = g_strconcat("heapledger ", command->name, NULL);
  g_set_prgname(name);
  g_set_print_handler(print_help);
  int count = (int)g_strv_length(arguments);
  return command->main ? command->main(count, arguments) : command_run(command, count, arguments);
}

int cli_main(int argc, char **argv) {
  int status = dispatch(argc, argv);
  if (fflush(stdout) == 0 && !ferror(stdout)) return status;
  print_problem("cannot write the output: %s", g_strerror(errno));
  return STATUS_BAD_INPUT;
}
