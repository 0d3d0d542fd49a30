/* What the recorder learns about the program around it: above all, whom each hook forwards to. */
#ifndef HEAPLEDGER_HOST_HOST_H
#define HEAPLEDGER_HOST_HOST_H

#include "common/format/records.h"
#include "glibc_versions.h"
#include "state/old_glibc.h"
#include "state/state.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <threads.h>
#include <unistd.h>

/* The C++ ABI's, which atexit() calls. */
int __cxa_atexit(void (*function)(void *), void *argument, void *module); // NOLINT

// clang-format off
#define FORWARDED_FUNCTIONS(X)                                                                     \
  X(malloc) X(free) X(calloc) X(realloc) X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc)  \
  X(reallocarray) X(pvalloc) X(malloc_trim) X(malloc_usable_size) X(mmap) X(munmap) X(mremap)      \
  X(sbrk) X(brk) X(mlockall) X(fork) X(execve) X(execvpe) X(fexecve) X(system) X(popen) X(_exit)   \
  X(daemon) X(__cxa_atexit) X(on_exit) X(close) X(close_range) X(closefrom) X(dup2) X(dup3)        \
  X(setuid) X(seteuid) X(setreuid) X(setresuid) X(chroot) X(unshare) X(setns) X(pthread_create)    \
  X(thrd_create) X(pthread_setname_np) X(prctl) X(syscall) X(dlopen) X(dlmopen)                    \
  X(pthread_join) X(pthread_tryjoin_np) X(pthread_timedjoin_np) X(pthread_clockjoin_np)            \
  X(pthread_detach) X(pthread_exit) X(thrd_join) X(thrd_detach) X(shmat) X(shmdt)
// clang-format on

/* Each also has an old version, which is `real.old_NAME`. */
#define VERSIONED_FUNCTIONS(X)                                                                     \
  X(posix_spawn, SPAWN) X(posix_spawnp, SPAWN) X(quick_exit, QUICK_EXIT)

/* The next definition of each, after the recorder's; NULL where the C library is too old. */
typedef struct {
#define AS_POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
  FORWARDED_FUNCTIONS(AS_POINTER)
#define AS_POINTERS(name, versions) AS_POINTER(name) __typeof__(name) *old_##name;
  VERSIONED_FUNCTIONS(AS_POINTERS)
#undef AS_POINTERS
#undef AS_POINTER
} Forwards;
extern HIDDEN Forwards real;

typedef struct {
  Span loader, recorder;
  Span allocator; /* The module that serves malloc; empty if that is glibc. */
  const char *allocator_path, *recorder_path;
  Obstacle obstacle;
  /* The module whose malloc comes before ours, or NULL. It is an obstacle until it is diverted. */
  const struct link_map *malloc_owner;
  /* dlopen has loaded the recorder, so only host/bindings.h leads calls to the hooks. The program's
   * threads may be stopped anywhere outside the loader, so its code may not be changed. */
  bool is_late;
  char **arguments, **first_environment;
} Host;
extern HIDDEN Host host;

/* Fills in `real` and `host`. Calls the loader. Returns false if that is not understood, and then
 * the hooks can only forward. */
bool host_inspect(void);
/* Fills in the VERSIONED_FUNCTIONS of `real`. It calls the loader, and so a malloc that is built
 * in. */
void host_find_versions(void);

/* Sets `host.is_late`, and returns it. */
bool host_find_lateness(void);

/* What a hook of that name forwards to, or NULL: dlsym(RTLD_NEXT), as if the recorder had been
 * preloaded. Calls the loader. */
void *host_next(const char *name);

/* Whether the program's calls of `symbol` come to the recorder, or can be led there. Calls the
 * loader. */
bool host_calls_our(const char *symbol);
/* Undoes a failed lookup, so that the program's dlerror() does not report it. */
void host_clear_loader_error(void);
/* The loader's handle of the module that holds `address`, or NULL. */
struct link_map *module_at(const void *address);

#endif
