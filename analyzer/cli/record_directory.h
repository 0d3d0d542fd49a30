/* The directory that `heapledger record` prepares, at the place that the recorder's settings name.
 */
#ifndef HEAPLEDGER_CLI_RECORD_DIRECTORY_H
#define HEAPLEDGER_CLI_RECORD_DIRECTORY_H

#include "base/error.h"
#include "common/file/directory.h"
#include "common/format/records.h"

typedef struct {
  int fd; /* -1 at first. It closes on exec. */
  bool made;
  char note[IMAGE_NAME_BYTES];
} RecordDirectory;

bool holds_recording(const char *path);

/* Fails if it holds a recording already, or cannot be written. */
bool record_directory_make(RecordDirectory *directory, GError **error);

/* Writes the trace of a program that the recorder will not get into, which says only that. */
bool record_directory_note_untraced(RecordDirectory *directory, const char *path, char **command,
                                    Obstacle obstacle, GError **error);

/* Removes whatever these made, since the program did not start. */
void record_directory_undo(RecordDirectory *directory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordDirectory, record_directory_undo)

#endif
