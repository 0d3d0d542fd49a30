#include "base/glib_backports.h"

#include <string.h>

void *backport_memdup(const void *block, size_t bytes) {
  return block && bytes ? memcpy(g_malloc(bytes), block, bytes) : NULL;
}

guint backport_string_replace(GString *text, const char *find, const char *replace, guint limit) {
  if (!strstr(text->str, find)) return 0;
  g_auto(GStrv) parts = g_strsplit(text->str, find, limit ? (int)limit + 1 : 0);
  g_autofree char *joined = g_strjoinv(replace, parts);
  g_string_assign(text, joined);
  return g_strv_length(parts) - 1;
}
