/* What glibc has gained since 2.31. A recorder that was built without them may run where they
 * exist, so each is looked for at run time: the address of a weak symbol may be NULL. */
#ifndef HEAPLEDGER_STATE_OLD_GLIBC_H
#define HEAPLEDGER_STATE_OLD_GLIBC_H

#include "arch.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#if __GLIBC_PREREQ(2, 32)
#include <sys/single_threaded.h>
#else
extern char __libc_single_threaded;
const char *strerrordesc_np(int error);
#endif

#if !__GLIBC_PREREQ(2, 34)
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int first);
int execveat(int fd, const char *path, char *const arguments[], char *const environment[],
             int flags);
#endif

#if !__GLIBC_PREREQ(2, 35)
struct dl_find_object {
  unsigned long long dlfo_flags;
  void *dlfo_map_start, *dlfo_map_end;
  struct link_map *dlfo_link_map;
  void *dlfo_eh_frame;
  unsigned long long reserved[7];
};
int _dl_find_object(void *address, struct dl_find_object *result);
#endif
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#pragma weak __libc_single_threaded
#pragma weak strerrordesc_np
#pragma weak _dl_find_object

/* False once any thread has been started, also by the C library itself. */
static inline bool is_single_threaded(void) {
  return &__libc_single_threaded ? __libc_single_threaded : !arch_old_glibc_has_threads();
}

/* The English text of an errno, or NULL. Unlike strerror(), it takes no lock. */
static inline const char *describe_error(int error) {
  return strerrordesc_np ? strerrordesc_np(error) : NULL;
}

#endif
