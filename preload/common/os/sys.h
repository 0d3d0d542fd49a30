/* The usual uses of sys(). */
#ifndef HEAPLEDGER_OS_SYS_H
#define HEAPLEDGER_OS_SYS_H

#include "common/arch/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>

static inline int sys_open(int directory, const char *path, int flags) {
  enum { PRIVATE_FILE = 0600 };
  return (int)sys(openat, directory, path, flags | O_CLOEXEC | O_NOCTTY, PRIVATE_FILE);
}

/* Readable and writable memory, or NULL. */
void *sys_map(void *address, size_t bytes, int flags, int fd, uint64_t offset);
/* Makes sys_map() get past mlockall(MCL_FUTURE), which would fill all of each mapping and count it
 * against the program's limit. That takes munlock and mremap. */
void sys_map_avoid_locking(bool avoid);

static inline void *sys_map_anonymous(size_t bytes) {
  return sys_map(NULL, bytes, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* Zeroes private pages. They go back to the kernel, unless the program has locked them. */
void sys_zero_pages(void *start, size_t bytes);

/* Returns 0, or minus the errno. */
static inline long sys_write_all(int fd, const void *start, size_t bytes) {
  for (const char *next = start; bytes;) {
    long written = sys(write, fd, next, bytes);
    if (written == -EINTR) continue;
    if (written <= 0) return written ? written : -EIO;
    next += written;
    bytes -= (size_t)written;
  }
  return 0;
}

/* Reads the start of an open file as a string, which is empty on failure. */
static inline void sys_read_text(int fd, char *text, size_t capacity) {
  long length = sys(pread64, fd, text, capacity - 1, 0);
  text[length > 0 ? length : 0] = '\0';
}

/* Returns the signals that were blocked before. */
static inline uint64_t sys_set_blocked_signals(uint64_t signals) {
  uint64_t before = 0;
  sys(rt_sigprocmask, SIG_SETMASK, &signals, &before, sizeof signals);
  return before;
}

static inline uint64_t sys_block_signals(void) { return sys_set_blocked_signals(UINT64_MAX); }

/* rt_sigprocmask copies its argument in before it rejects a bad operation, and does no more. */
static inline bool sys_is_readable(uintptr_t address) {
  enum { BAD_OPERATION = -1, WORD = 8 };
  address &= ~(uintptr_t)(WORD - 1);
  return address && sys(rt_sigprocmask, BAD_OPERATION, address, NULL, WORD) == -EINVAL;
}

#endif
