/* Failures that are the user's to mend. A message names the cause, starts in lower case and has no
 * full stop. It may hold the user's text: whoever prints it makes it safe. */
#ifndef HEAPLEDGER_BASE_ERROR_H
#define HEAPLEDGER_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* Sets `*error` and returns false, for `return fail(error, ...)`. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
