#include "base/lines.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { MAX_FILE_MIB = 16, QUOTED_COLUMNS = 60 };
#define NO_BREAK_SPACE "\xc2\xa0"

GStrv lines_split(const char *text) {
  g_autoptr(GString) plain = g_string_new(NULL);
  for (const char *at = text; *at; at++) {
    /* Files that were joined have a mark in the middle too. */
    if (strncmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
      at += strlen(BYTE_ORDER_MARK) - 1;
    else if (at[0] != '\r' || at[1] != '\n')
      g_string_append_c(plain, *at);
  }
  g_string_replace(plain, NO_BREAK_SPACE, " ", 0); /* Text copied from a web page has them. */
  GStrv lines = g_strsplit_set(plain->str, "\r\n", -1);
  for (char **line = lines; *line; line++)
    if (*g_strstrip(*line) == '#') **line = '\0';
  return lines;
}

/* Not g_file_get_contents: that would read /dev/zero or a core dump to its end. */
static bool read_text(FILE *file, const char *path, GString *text, GError **error) {
  char piece[BUFSIZ];
  while (!feof(file) && !ferror(file)) {
    size_t bytes = fread(piece, 1, sizeof piece, file);
    if (memchr(piece, '\0', bytes))
      return fail(error, "%s is not UTF-8 text; if it is UTF-16, save it as UTF-8", path);
    if (g_string_append_len(text, piece, bytes)->len > MAX_FILE_MIB << 20)
      return fail(error, "%s is larger than the limit of %d MiB", path, MAX_FILE_MIB);
  }
  return !ferror(file) || fail(error, "cannot read %s: %s", path, g_strerror(errno));
}

GStrv lines_read(const char *path, GError **error) {
  FILE *file = fopen(path, "re");
  if (!file) {
    fail(error, "cannot read %s: %s", path, g_strerror(errno));
    return NULL;
  }
  g_autoptr(GString) text = g_string_new(NULL);
  bool read = read_text(file, path, text, error);
  fclose(file);
  return read ? lines_split(text->str) : NULL;
}

const char *line_value(const char *line, const char *keyword) {
  if (g_ascii_strncasecmp(line, keyword, strlen(keyword)) != 0) return NULL;
  line += strlen(keyword);
  line += strspn(line, " \t");
  return *line == ':' ? line + 1 + strspn(line + 1, " \t") : NULL;
}

bool lines_fail(GError **error, const char *expected, const char *found) {
  g_autofree char *quoted = text_fit(found, QUOTED_COLUMNS);
  return fail(error, "expected %s, but found '%s'", expected, quoted);
}
