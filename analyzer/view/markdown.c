#include "view/markdown.h"

#include "base/text.h"

#include <string.h>

enum { LONGEST_TEXT = 200, STACK_COLUMNS = 120 };

static size_t longest_run_of_backticks(const char *text) {
  size_t longest = 0;
  while ((text = strchr(text, '`'))) {
    size_t run = strspn(text, "`");
    longest = MAX(longest, run);
    text += run;
  }
  return longest;
}

char *markdown_code(const char *text) {
  g_autofree char *safe = text_fit(*text ? text : " ", LONGEST_TEXT);
  g_autofree char *fence = g_strnfill(longest_run_of_backticks(safe) + 1, '`');
  const char *margin = fence[1] ? " " : "";
  return g_strconcat(fence, margin, safe, margin, fence, NULL);
}

/* A table is split at its bars before the code spans are read. */
char *markdown_cell(const char *text) {
  g_autofree char *code = markdown_code(text);
  GString *cell = g_string_new(code);
  g_string_replace(cell, "|", "\\|", 0);
  return g_string_free(cell, false);
}

char *markdown_stack_cell(View *view, StackId stack) {
  g_autofree char *line = view_stack_line(view, stack, STACK_COLUMNS);
  return markdown_cell(line);
}

void markdown_print_caveats(const View *view, const char *subject) {
  const Analysis *analysis = view->analysis;
  if (!filter_is_default(analysis->filter)) {
    g_autofree char *filter = filter_describe(analysis->filter);
    g_autofree char *code = markdown_code(filter);
    printf("\n%s is counted for %s.\n", subject, code);
  }
  if (analysis->sampled) printf("\n%s was sampled, so its figures are estimates.\n", subject);
  if (analysis->running) printf("\n%s is of a program that is still running.\n", subject);
  if (analysis->incomplete) printf("\n**%s is incomplete:** events may be missing.\n", subject);
}
