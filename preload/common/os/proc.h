/* Reads /proc without stdio. */
#ifndef HEAPLEDGER_OS_PROC_H
#define HEAPLEDGER_OS_PROC_H

#include "common/os/text.h"

enum {
  PROC_PATH_BYTES = 64,
  PROC_BUFFER_BYTES = 8192, /* More than a line of /proc, whose longest part is a path. */
};

/* Returns a descriptor for reading, or a negative errno. */
int proc_open(const char *directory, const char *name);

typedef enum { NAMESPACE_UNKNOWN, NAMESPACE_SAME, NAMESPACE_OTHER } ChildNamespace;

/* The pid namespace that a thread's children get. It is another after unshare(CLONE_NEWPID), as
 * under `unshare --pid` with no --fork. The first child is then its init, and takes it along. */
ChildNamespace proc_child_namespace(const char *directory);

/* A file, through the caller's buffer of PROC_BUFFER_BYTES. */
typedef struct {
  int fd;
  char *buffer, *next, *end;
} Lines;

/* Returns 0, or a negative errno. */
int lines_open(Lines *lines, char *buffer, const char *directory, const char *name);
/* Returns a line without its end, valid until the next call, or NULL. */
const char *lines_next(Lines *lines);
void lines_close(Lines *lines);

/* The numbered entries of a directory, through such a buffer that is aligned for a word. */
typedef struct {
  int fd;
  char *buffer, *next, *end;
} Listing;

/* Returns 0, or a negative errno. */
int listing_open(Listing *listing, char *buffer, const char *directory, const char *name);
const char *listing_next(Listing *listing);
void listing_close(Listing *listing);

/* Skips blanks, reads a number in base 10 or 16 (with or without 0x), and moves past it. */
uint64_t parse_number(const char **text, unsigned base);
/* A field of /proc/PID/stat, counted as proc(5) does, or 0. `name_end` is the last character of the
 * second, or NULL. */
uint64_t stat_field(const char *name_end, int number);

#endif
