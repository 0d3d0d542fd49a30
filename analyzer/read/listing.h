/* The files in a recording's directory, with those in its users' subdirectories. */
#ifndef HEAPLEDGER_READ_LISTING_H
#define HEAPLEDGER_READ_LISTING_H

#include <glib.h>
#include <stdint.h>
#include <sys/stat.h>

/* Their paths, sorted; or NULL. The caller frees the array. */
GPtrArray *listing_of(const char *directory, GError **error);

/* What they take of the disk, as `du` counts it. */
uint64_t listing_disk_bytes(const char *directory);

uint64_t disk_bytes_of(const struct stat *status);

/* The --keep that it was last given, or 0. */
uint64_t listing_keep_bytes(const char *directory);

#endif
