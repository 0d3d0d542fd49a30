#include "base/proc_text.h"

#include <stdlib.h>
#include <string.h>

char *proc_text(const char *directory, const char *name, size_t *bytes) {
  g_autofree char *path = g_build_filename(directory, name, NULL);
  char *text = NULL;
  return g_file_get_contents(path, &text, bytes, NULL) ? text : g_strdup("");
}

uint64_t proc_number(const char *directory, const char *name, const char *key, uint64_t otherwise) {
  g_autofree char *text = proc_text(directory, name, NULL);
  g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
  for (char **line = lines; *line; line++) {
    if (!g_str_has_prefix(*line, key)) continue;
    char *start = *line + strlen(key), *end = NULL;
    uint64_t number = g_ascii_strtoull(start, &end, 10);
    return end == start ? otherwise : number;
  }
  return otherwise;
}

int proc_status_number(const char *status, const char *label) {
  const char *line = strstr(status, label);
  if (!line) return 0;
  const char *digits = strchrnul(line + 1, '\n');
  while (digits > line && !g_ascii_isdigit(digits[-1])) digits--;
  while (digits > line && g_ascii_isdigit(digits[-1])) digits--;
  return (int)strtol(digits, NULL, 10);
}
