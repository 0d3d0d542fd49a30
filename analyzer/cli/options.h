/* The options that commands share. */
#ifndef HEAPLEDGER_CLI_OPTIONS_H
#define HEAPLEDGER_CLI_OPTIONS_H

#include "cli/command.h"

/* Fills the request and the command's own options. `--help` prints and exits. */
bool options_parse(const Command *command, Request *request, int argc, char **argv, GError **error);

/* Frees and resets all that was parsed. */
void options_clear(const Command *command, Request *request);

#endif
