#ifndef HEAPLEDGER_CLI_OUTPUT_H
#define HEAPLEDGER_CLI_OUTPUT_H

#include "base/output_file.h"
#include "read/recording.h"

/* Opens the file that the user named with -o, unless it is, or would be taken for, a part of a
 * recording. */
OutputFile *open_user_output(const Recording *recording, const char *path, GError **error);

#endif
