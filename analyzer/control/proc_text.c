#include "control/proc_text.h"

#include <stdlib.h>
#include <string.h>

char *proc_text(const char *directory, const char *name, size_t *bytes) {
  g_autofree char *path = g_build_filename(directory, name, NULL);
  char *text = NULL;
  return g_file_get_contents(path, &text, bytes, NULL) ? text : g_strdup("");
}

int proc_status_number(const char *status, const char *label) {
  const char *line = strstr(status, label);
  if (!line) return 0;
  const char *digits = strchrnul(line + 1, '\n');
  while (digits > line && !g_ascii_isdigit(digits[-1])) digits--;
  while (digits > line && g_ascii_isdigit(digits[-1])) digits--;
  return (int)strtol(digits, NULL, 10);
}
