#include "common/os/text.h"

#include "common/os/sys.h"

#include <string.h>

Text text_in(char *memory, size_t capacity) {
  memory[0] = '\0';
  return (Text){.start = memory, .capacity = capacity};
}

void text_add_bytes(Text *text, const char *bytes, size_t count) {
  size_t room = text->capacity - text->length - 1;
  if (count > room) {
    count = room;
    text->overflowed = true;
  }
  memcpy(text->start + text->length, bytes, count);
  text->length += count;
  text->start[text->length] = '\0';
}

void text_add(Text *text, const char *string) { text_add_bytes(text, string, strlen(string)); }

void text_add_number(Text *text, uint64_t number, unsigned base) {
  char digits[sizeof "18446744073709551615"];
  char *first = digits + sizeof digits;
  do {
    *--first = "0123456789abcdef"[number % base];
    number /= base;
  } while (number);
  text_add_bytes(text, first, (size_t)(digits + sizeof digits - first));
}

void text_add_absolute(Text *text, const char *path) {
  if (path[0] != '/') {
    long bytes = sys(getcwd, text->start + text->length, text->capacity - text->length);
    if (bytes > 0) {
      text->length += (size_t)bytes - 1;
      text_add(text, "/");
    }
  }
  text_add(text, path);
}

const char *path_base(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

bool path_is_glibc(const char *path) {
  return after_prefix(path_base(path), "libc.so.6") || after_prefix(path_base(path), "libc-2.");
}

const char *after_prefix(const char *string, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(string, prefix, length) == 0 ? string + length : NULL;
}
