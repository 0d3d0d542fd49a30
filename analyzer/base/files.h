/* For the files that reports add to a recording. */
#ifndef HEAPLEDGER_BASE_FILES_H
#define HEAPLEDGER_BASE_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* False, with the cause in errno, unless all of them were written. */
bool write_at(int fd, const void *bytes, size_t count, uint64_t offset);

/* Opens `path` below the directory `start`, and follows no symbolic link in `path`. Or -1. */
int open_without_links(const char *start, const char *path, int flags);

/* Only root can. Otherwise the file stays this user's. */
void give_to(int fd, uid_t owner);

/* Whoever changes a recording's directory calls this just before each step. It calls the gate, if
 * there is one, which may end the process: every step must therefore be safe to stop at. */
void files_before_change(void);
void files_set_gate(void (*gate)(void));

/* A private file that has no name until it is whole, so that a writer that is stopped leaves
 * nothing behind. -1 where the file system has no such files. `at` is as for openat(). */
int unnamed_file_create(int at, const char *directory);
/* Puts it at `path`. To replace a file, it has another name for an instant. */
bool unnamed_file_publish(int fd, int at, const char *path);

#endif
