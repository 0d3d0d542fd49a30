/* Finds the files of a recording and opens them. */
#ifndef HEAPLEDGER_READ_RECORDING_H
#define HEAPLEDGER_READ_RECORDING_H

#include "base/warnings.h"
#include "read/image.h"

typedef struct {
  GStrv paths;         /* As given, or the one that was found. Never empty. */
  GPtrArray *images;   /* Image *, by start time, with only their headers read. Never empty. */
  unsigned unreadable; /* Traces that were left out or are absent, each with a warning. */
  Folded *folded;      /* Or NULL. */
  int reading;         /* See folded_reading_begin(). */
  bool single_files;   /* Some were named one by one, so their relatives may be absent. */
} Recording;

/* Each path is a directory or a trace. With none (NULL or empty), takes the newest recording in the
 * current directory. Fails if a path is missing, or if no trace at all can be read. */
Recording *recording_open(const char *const *paths, Warnings *warnings, GError **error);
/* The caller frees it. */
char *recording_directory_of(const char *trace_path);
/* Reads what is in each image's file. */
void recording_read_streams(Recording *recording);
/* Image *, with only their headers read: the traces that have turned up in its first directory
 * since it was opened. The caller frees them. */
GPtrArray *recording_newcomers(const Recording *recording);
/* The user whose traces they all are, or else root. Root gives that user the files that it adds. */
uid_t recording_owner(const Recording *recording);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

#endif
