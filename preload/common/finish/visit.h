/* A visit: a thread of a running process loads the recorder, if need be, and gives it an order.
 *
 * It is part of the loan (pause/loan.h), and runs on a stack inside that. It needs the tracer for
 * nothing but the directory, so the process is left whole whenever the tracer dies. */
#ifndef HEAPLEDGER_FINISH_VISIT_H
#define HEAPLEDGER_FINISH_VISIT_H

#include "common/settings/control.h"

#include <sys/syscall.h>

/* What it and the loader may call, and what it adds to be handed a directory. */
#define VISITING_CALLS                                                                             \
  __NR_brk, __NR_close, __NR_fstat, __NR_futex, __NR_getrandom, __NR_mmap, __NR_mprotect,          \
      __NR_munmap, __NR_newfstatat, __NR_openat, __NR_ppoll, __NR_pread64, __NR_read,              \
      __NR_rt_sigreturn
#define HANDING_CALLS __NR_recvmsg, __NR_socketpair

typedef enum {
  VISIT_WORKING,
  VISIT_AWAITS_DIRECTORY, /* The tracer is to send it through the process's descriptor `socket`. */
  VISIT_DONE,             /* The thread waits a moment to be taken back, and then goes by itself. */
} VisitStage;

typedef struct {
  _Atomic VisitStage stage;
  int socket;
} VisitProgress;

/* The functions are at the process's addresses. */
typedef struct {
  VisitProgress progress;
  bool takes_directory;
  int *(*errno_location)(void);
  ControlFunction *function; /* NULL unless the recorder is loaded already. */
  void *(*open)(const char *path, int mode);
  void *(*find)(void *handle, const char *name);
  char *(*last_error)(void); /* May be NULL. */
  int open_mode;
  long loader_error_offset; /* From a thread's errno to its state of dlerror(), or 0. */
  Control control;
} Visit;

/* Only the CPU's entry point calls it. */
void visit_run(Visit *visit);

#endif
