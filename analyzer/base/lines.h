/* Files that people type, with one statement a line: rules and suppressions. */
#ifndef HEAPLEDGER_BASE_LINES_H
#define HEAPLEDGER_BASE_LINES_H

#include <glib.h>
#include <stdbool.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Splits at LF, CRLF or CR. Element N is line N + 1, without the spaces around it. A blank line or
 * a `#` comment is "". The caller frees the result. */
GStrv lines_split(const char *text);

/* The same for a file or pipe in UTF-8, with or without a byte order mark. NULL on failure. */
GStrv lines_read(const char *path, GError **error);

/* What follows "KEYWORD:" at the start of `line`, in any case and with any spaces; or NULL. */
const char *line_value(const char *line, const char *keyword);

/* Fails with "expected ..., but found '...'". */
bool lines_fail(GError **error, const char *expected, const char *found);

#endif
