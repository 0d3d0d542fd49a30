/* The HTML report: every other report's JSON, with the page that shows it. See docs/html.md. */
#ifndef HEAPLEDGER_HTML_PAGE_H
#define HEAPLEDGER_HTML_PAGE_H

#include "view/view.h"

/* `suppressions` are paths, ended by NULL; or NULL. Fails only on a bad one, and has then written
 * nothing. */
bool page_write(View *view, const char *const *suppressions, FILE *file, GError **error);

#endif
