/* Every command, in the order of --help. X(name) stands for `const Command name_command`. */
#ifndef HEAPLEDGER_CLI_COMMANDS_H
#define HEAPLEDGER_CLI_COMMANDS_H

#include "cli/command.h"

// clang-format off
#define COMMANDS(X) \
  /* Recording */ \
  X(record) \
  X(attach) \
  X(detach) \
  X(snapshot) \
  X(index) \
  \
  /* Reports */ \
  X(summary) \
  X(watch) \
  X(top) \
  X(categories) \
  X(growth) \
  X(leaks) \
  X(fragmentation) \
  X(graph) \
  \
  /* Comparing and checking */ \
  X(diff) \
  X(check) \
  \
  /* Other tools */ \
  X(export) \
  X(html) \
  X(pack) \
  X(sql) \
  \
  /* End of the list */
// clang-format on

#define DECLARE_COMMAND(name) extern const Command name##_command;
COMMANDS(DECLARE_COMMAND)

/* The whole program. Returns the exit status. */
int cli_main(int argc, char **argv);

#endif
