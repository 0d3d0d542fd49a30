/* Finds the recorder's library, and names it in LD_PRELOAD. */
#ifndef HEAPLEDGER_CLI_RECORD_PRELOAD_H
#define HEAPLEDGER_CLI_RECORD_PRELOAD_H

#include "base/error.h"

/* The user's other entries stay. Any other copy of the recorder goes, also if not `wanted`. */
bool record_set_preload(bool wanted, GError **error);

/* The path of the recorder, which the caller frees. */
char *record_find_library(GError **error);

#endif
