/* The options of every command that starts a recording. */
#ifndef HEAPLEDGER_CLI_RECORD_OPTIONS_H
#define HEAPLEDGER_CLI_RECORD_OPTIONS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Parsing them sets the HEAPLEDGER_* variables of this process. */
extern const GOptionEntry record_options[];
/* Likewise, but only for a program that is yet to start. */
extern const GOptionEntry start_options[];

/* Reads those variables into `settings`. `program` names the default directory. */
bool record_options_apply(const char *program, GError **error);

bool record_options_read_keep(const char *text, uint64_t *bytes, GError **error);

#endif
