/* What `attach` and `detach` share. */
#ifndef HEAPLEDGER_CLI_ATTACHMENT_H
#define HEAPLEDGER_CLI_ATTACHMENT_H

#include "attach/family.h"

/* Scans and detaches the processes, and then the rest of their family, and prints what it did and
 * what failed. Returns whether all went well. With `may_have_ended`, it is no failure if one is no
 * longer recorded. `directory` gets that of the first whose own can be named, or stays NULL. */
bool detach_all(Family *family, const GArray *pids, bool may_have_ended, char **directory);

/* For a process that has just been attached: scans it, and copies the modules that reports could
 * not find later. It prints what fails. */
void take_first_look(int pid);

/* Prints the command that reads the recording. */
void print_next_command(const char *command, const char *directory);

#endif
