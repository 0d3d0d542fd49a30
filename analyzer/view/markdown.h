/* What reports in GitHub's Markdown have in common. They go to stdout. */
#ifndef HEAPLEDGER_VIEW_MARKDOWN_H
#define HEAPLEDGER_VIEW_MARKDOWN_H

#include "view/view.h"

/* Users' text as a code span, in which no markup, link or mention takes effect. Long text is cut.
 * The first is for a paragraph and the second for a table's cell. The caller frees them. */
char *markdown_code(const char *text);
char *markdown_cell(const char *text);

/* view_stack_line() for a cell. */
char *markdown_stack_cell(View *view, StackId stack);

/* A line each if a filter is set, if figures are estimates, and if events may be missing. `subject`
 * starts the sentences, as "The baseline" does. */
void markdown_print_caveats(const View *view, const char *subject);

#endif
