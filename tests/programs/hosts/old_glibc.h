/* What a program does where glibc is older than these calls. */
#ifndef OLD_GLIBC_H
#define OLD_GLIBC_H

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 34)
static inline void closefrom(int first) {
  for (int fd = first, end = getdtablesize(); fd < end; fd++) close(fd);
}

#define _Fork() (pid_t) syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)
#define execveat(directory, name, arguments, environment, flags)                                   \
  fexecve(openat(directory, name, O_RDONLY | O_CLOEXEC), arguments, environment)
#endif

#endif
