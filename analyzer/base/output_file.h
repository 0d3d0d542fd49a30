/* A file that appears whole or not at all. It is written beside its place and renamed, so a
 * failure or an interrupt leaves an earlier file as it was. One may be open at a time.
 * A new file is for its owner only.
 *
 * A pipe, a device and stdout (the path "-") are written directly. */
#ifndef HEAPLEDGER_BASE_OUTPUT_FILE_H
#define HEAPLEDGER_BASE_OUTPUT_FILE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
  FILE *file;      /* Errors are found when it is committed: writers need not check. */
  char *temporary; /* The path of `file`, for a library that opens it itself. NULL if direct. */
  char *path;      /* Where it will be, with symbolic links followed. */
} OutputFile;

OutputFile *output_file_open(const char *path, GError **error);

/* Call it once. */
bool output_file_commit(OutputFile *output, GError **error);

/* Discards the file unless it was committed. */
void output_file_free(OutputFile *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, output_file_free)

/* Whether both paths exist and lead to one file. */
bool is_same_file(const char *path, const char *other);

#endif
