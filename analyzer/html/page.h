/* The HTML report: every other report's JSON, with the page that shows it. See docs/html.md. */
#ifndef HEAPLEDGER_HTML_PAGE_H
#define HEAPLEDGER_HTML_PAGE_H

#include "view/view.h"

typedef struct {
  const char *const *suppressions; /* Paths, ended by NULL; or NULL. */

  /* What the commands that the page suggests need to give the same figures: words of a shell
   * command, each after a space. */
  const char *shared_options;
} PageOptions;

/* Fails only on a bad file of suppressions, and has then written nothing. */
bool page_write(Analysis *analysis, const PageOptions *options, FILE *file, GError **error);

#endif
