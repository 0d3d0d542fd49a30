/* The arguments of a command that acts on running processes. */
#ifndef HEAPLEDGER_CLI_PIDS_H
#define HEAPLEDGER_CLI_PIDS_H

#include <glib.h>

/* An int for each pid, once. An argument may hold several, as "$(pidof server)" does. Fails if
 * there is none. */
GArray *pids_parse(const char *command, char *const *arguments, GError **error);

#endif
