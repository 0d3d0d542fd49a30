/* The recorder's descriptors, kept out of the program's way.
 *
 * A process with one thread never sees one: a file is opened, used and closed with signals blocked.
 * That would race with other threads, and fail after a change of user or root. So before either,
 * the files are pinned at high numbers, which the hooks of close and dup2 steer around. Each use
 * first checks that the descriptor is still the file that the recorder created. Where the limit
 * leaves no number to spare, a helper with a table of its own opens the file instead. */
#ifndef HEAPLEDGER_FILE_DESCRIPTORS_H
#define HEAPLEDGER_FILE_DESCRIPTORS_H

#include <stdbool.h>
#include <sys/stat.h>

typedef enum {
  FILE_DIRECTORY,
  FILE_USER_DIRECTORY,
  FILE_TRACE,
  FILE_BUFFERS,
  FILE_STATUS,
  FILE_KINDS
} FileKind;

/* Takes over `fd`, open on the directory or on the file `name` in it. */
void descriptor_adopt(FileKind kind, int fd, const char *name);
const char *descriptor_name(FileKind kind);

/* Takes the file lock, and returns a descriptor or minus an errno. `status` may be NULL. */
int descriptor_begin(FileKind kind, struct stat *status);
/* Must follow descriptor_begin(), whatever it returned. */
void descriptor_end(FileKind kind, int fd);
/* Between those two: makes a new file the trace, and updates `fd` and `status` as
 * descriptor_begin() would. False, with nothing changed, if the process may not create it. */
bool descriptor_go_on_in(const char *name, int *fd, struct stat *status);
/* Closes the pinned descriptor, if any, so that the next use opens the file anew. */
void descriptor_drop(FileKind kind);

/* Calls `job`, which uses the file `kind`, where it will find descriptors. It may run under another
 * pid and with no standard streams. */
void descriptors_run(FileKind kind, void (*job)(void *), void *context);

/* These pin the files: before a thread starts, and before a change of user, root or namespace. */
void descriptors_expect_threads(void);
void descriptors_expect_confinement(void);
/* Before root becomes `user`: pins a subdirectory in which children that it forks can create their
 * files. No path leads there for that user, so the recording stays private. It gets a copy of
 * `library` if the user may not be able to read that. */
void descriptors_admit(uid_t user, const char *library);
/* Takes over such a directory, which `attach` or the program before has handed to this one.
 * Returns 0 or minus an errno. */
int descriptors_take_handed(int fd);
/* The descriptor of such a directory, which from now on outlives an exec; or -1. */
int descriptors_hand_on(void);
bool descriptor_is_pinned(int fd);
/* The lowest pinned descriptor that is `first` or above, or -1. */
int descriptors_next_pinned(unsigned first);
/* Around a call of the program's that closes or replaces descriptors, so that it never meets one
 * that is on its way to being pinned. */
void descriptors_renumbering_begin(void);
void descriptors_renumbering_end(void);
/* Makes room for the program to use the number `fd`. */
void descriptors_vacate(int fd);

/* In a forked child: lets go of all but the directory that it is to use. */
void descriptors_after_fork(void);
/* Lets go of all. */
void descriptors_release(void);

#endif
