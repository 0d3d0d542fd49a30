/* The recording's directory and the names in it. No state: `heapledger record` links it too. */
#ifndef HEAPLEDGER_FILE_DIRECTORY_H
#define HEAPLEDGER_FILE_DIRECTORY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { IMAGE_NAME_BYTES = 40 };

/* Opens the directory, first making it (private) and its parents if need be. Returns a descriptor
 * or minus an errno. A symbolic link is followed only if the user both `chose` the name and owns
 * the link; a directory that they did not choose must be their own. `path` is left as it was. */
int directory_open(char *path, bool chose);

/* Opens the subdirectory that belongs to `user`, first making it if need be. Programs load the
 * recorder from there, so one that anyone else may write to gives EEXIST, and each `container` has
 * its own. That is the number of a mount namespace, or 0. */
int directory_open_for_user(int directory, uid_t user, uint64_t container);
void user_directory_name(char name[IMAGE_NAME_BYTES], uid_t user, uint64_t container);

/* Whether any user may read the file at this absolute path, by the modes on the way to it. */
bool path_is_open_to_all(const char *path);

/* Puts a RECORDER_COPY of `library` in the directory, unless it has one. Returns 0 or minus an
 * errno. */
int directory_add_recorder(int directory, const char *library);
void directory_remove_recorder(int directory);

/* Creates a private file that did not exist. Returns a descriptor or minus an errno. */
int directory_create_file(int directory, const char *name, int flags);

/* Writes "PID.NUMBER" and the suffix. */
void image_file_name(char name[IMAGE_NAME_BYTES], int pid, unsigned number, const char *suffix);

/* Creates the trace with the lowest free `number`, open for appending. */
int directory_create_trace(int directory, int pid, unsigned *number);

#endif
