/* Reads /proc without stdio. */
#ifndef HEAPLEDGER_SCAN_PROC_H
#define HEAPLEDGER_SCAN_PROC_H

#include "common/os/text.h"
#include "common/scan/state.h"

/* Writes the directory that lists the process's threads or, unless `tid` is 0, that of one. */
void proc_task_directory(const Scanner *scan, int tid, char path[PROC_PATH_BYTES]);

/* Returns a descriptor for reading, or a negative errno. */
int proc_open(const char *directory, const char *name);

/* One file at a time, through the scan's text buffer. */
typedef struct {
  int fd;
  char *buffer, *next, *end;
} Lines;

/* Returns 0, or a negative errno. */
int lines_open(Lines *lines, Scanner *scan, const char *directory, const char *name);
/* Returns a line without its end, valid until the next call, or NULL. */
const char *lines_next(Lines *lines);
void lines_close(Lines *lines);

/* The numbered entries of one directory at a time, through the scan's `piece`. */
typedef struct {
  int fd;
  char *buffer, *next, *end;
} Listing;

/* Returns 0, or a negative errno. */
int listing_open(Listing *listing, Scanner *scan, const char *directory, const char *name);
const char *listing_next(Listing *listing);
void listing_close(Listing *listing);

/* Skips blanks, reads a number in base 10 or 16 (with or without 0x), and moves past it. */
uint64_t parse_number(const char **text, unsigned base);

#endif
