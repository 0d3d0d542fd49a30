/* Unlinked, private files for what does not fit in memory. Nothing is left behind. */
#ifndef HEAPLEDGER_BASE_SPILL_H
#define HEAPLEDGER_BASE_SPILL_H

#include <stddef.h>

/* The first of $TMPDIR, /var/tmp, /tmp and the user's cache that is writable and on a disk; or
 * else the first that is writable. */
const char *spill_directory(void);

/* A file there, or -1. */
int spill_open_file(void);

/* Makes the file `bytes` long and maps it, in place of `old_bytes` at `old` unless that is NULL.
 * The disk space is reserved first. NULL, with errno, leaves the old mapping as it was. */
void *spill_map(int fd, void *old, size_t old_bytes, size_t bytes);

#endif
