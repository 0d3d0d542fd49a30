/* Growable zeroed memory that moves to an unlinked temporary file once it is large, so that the
 * kernel can write it out and drop it. Nothing is left behind, so nothing can be stale.
 *
 * Disk space is reserved before it is mapped: a full disk is an error, never a SIGBUS. */
#ifndef HEAPLEDGER_BASE_SPILL_H
#define HEAPLEDGER_BASE_SPILL_H

#include <glib.h>
#include <stdbool.h>

/* Start with zeros. Growth moves `bytes`. */
typedef struct {
  char *bytes;
  size_t capacity;
  bool on_disk;
  int fd;
} Spill;

bool spill_reserve(Spill *spill, size_t bytes, GError **error);
void spill_clear(Spill *spill);

/* $TMPDIR, or else /var/tmp, since /tmp is often held in memory. SQLite chooses likewise. */
const char *spill_directory(void);

/* An unlinked file there, or -1. */
int spill_open_file(void);

#endif
