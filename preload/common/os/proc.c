#include "common/os/proc.h"

#include "common/os/sys.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static const char *join(char path[PROC_PATH_BYTES], const char *directory, const char *name) {
  Text text = text_in(path, PROC_PATH_BYTES);
  text_add(&text, directory);
  text_add(&text, name);
  return path;
}

int proc_open(const char *directory, const char *name) {
  char path[PROC_PATH_BYTES];
  return sys_open(AT_FDCWD, join(path, directory, name), O_RDONLY);
}

static bool examine(const char *directory, const char *name, int flags, struct stat *status) {
  char path[PROC_PATH_BYTES];
  return sys(newfstatat, AT_FDCWD, join(path, directory, name), status, flags) == 0;
}

/* The link has no target until that child is there. Some kernels have no such link. */
ChildNamespace proc_child_namespace(const char *directory) {
  struct stat own = {0};
  struct stat childrens = {0};
  if (!examine(directory, "ns/pid", 0, &own) ||
      !examine(directory, "ns/pid_for_children", AT_SYMLINK_NOFOLLOW, &childrens))
    return NAMESPACE_UNKNOWN;
  return examine(directory, "ns/pid_for_children", 0, &childrens) && own.st_ino == childrens.st_ino
             ? NAMESPACE_SAME
             : NAMESPACE_OTHER;
}

int lines_open(Lines *lines, char *buffer, const char *directory, const char *name) {
  *lines = (Lines){proc_open(directory, name), buffer, buffer, buffer};
  return lines->fd < 0 ? lines->fd : 0;
}

/* Keeps the unfinished line. One that fills the buffer loses its second half. */
static bool refill(Lines *lines) {
  size_t kept = (size_t)(lines->end - lines->next);
  if (kept == PROC_BUFFER_BYTES) kept /= 2;
  memmove(lines->buffer, lines->next, kept);
  long got = sys(read, lines->fd, lines->buffer + kept, PROC_BUFFER_BYTES - kept);
  lines->next = lines->buffer;
  lines->end = lines->buffer + kept + (got > 0 ? got : 0);
  return got > 0;
}

const char *lines_next(Lines *lines) {
  char *newline;
  while (!(newline = memchr(lines->next, '\n', (size_t)(lines->end - lines->next))))
    if (!refill(lines)) return NULL;
  const char *line = lines->next;
  *newline = '\0';
  lines->next = newline + 1;
  return line;
}

void lines_close(Lines *lines) { sys(close, lines->fd); }

int listing_open(Listing *listing, char *buffer, const char *directory, const char *name) {
  *listing = (Listing){proc_open(directory, name), buffer, buffer, buffer};
  return listing->fd < 0 ? listing->fd : 0;
}

const char *listing_next(Listing *listing) {
  for (;;) {
    if (listing->next == listing->end) {
      long got = sys(getdents64, listing->fd, listing->buffer, PROC_BUFFER_BYTES);
      if (got <= 0) return NULL;
      listing->next = listing->buffer;
      listing->end = listing->buffer + got;
    }
    const struct dirent64 *entry = (const void *)listing->next;
    listing->next += entry->d_reclen;
    if (entry->d_name[0] != '.') return entry->d_name;
  }
}

void listing_close(Listing *listing) { sys(close, listing->fd); }

static unsigned digit_value(char digit) {
  if (digit >= 'A' && digit <= 'F') return (unsigned)(digit - 'A' + 10);
  if (digit >= '0' && digit <= '9') return (unsigned)(digit - '0');
  return digit >= 'a' && digit <= 'f' ? (unsigned)(digit - 'a' + 10) : UINT32_MAX;
}

uint64_t parse_number(const char **text, unsigned base) {
  const char *next = *text;
  while (*next == ' ' || *next == '\t') next++;
  if (next[0] == '0' && next[1] == 'x') next += 2;
  uint64_t number = 0;
  for (; digit_value(*next) < base; next++) number = number * base + digit_value(*next);
  *text = next;
  return number;
}

uint64_t stat_field(const char *name_end, int number) {
  const char *field = name_end;
  for (int at = 2; field && at < number; at++) field = strchr(field + 1, ' ');
  return field ? parse_number(&field, 10) : 0;
}
