/* What /proc tells of the process's threads. */
#ifndef HEAPLEDGER_PAUSE_THREADS_H
#define HEAPLEDGER_PAUSE_THREADS_H

#include "common/pause/state.h"

/* Writes the directory that lists the process's threads or, unless `tid` is 0, that of one. */
void task_directory(const Pause *pause, int tid, char path[PROC_PATH_BYTES]);

/* Opens a file of the thread's directory. Returns 0, or a negative errno. */
int thread_open_file(Lines *lines, Pause *pause, const Thread *thread, const char *name);

/* Adds the threads that are not known yet. Returns how many, or a negative errno. */
int threads_discover(Pause *pause);

/* Refreshes its name, inner tid, tracer, `asleep` and counts, and notices if it has ended. */
void thread_read_status(Pause *pause, Thread *thread);

/* Refreshes the system call that it sleeps in, and its stack pointer. */
void thread_read_call(Pause *pause, Thread *thread);

/* Where that cannot be seen of one thread, it goes for all if the process has any. */
bool thread_has_shadow_stack(Pause *pause, const Thread *thread);

typedef struct {
  bool exists;
  bool killed;       /* By a signal, or by another thread's exit or exec. */
  bool is_io_worker; /* The kernel's own, for io_uring. */
  unsigned cpu;      /* Where it last ran. */
} ThreadStat;

ThreadStat thread_read_stat(Pause *pause, const Thread *thread);

bool thread_is_caller(const Pause *pause, const Thread *thread);

/* Whether it exists, and nothing keeps it from running. */
bool thread_is_loose(const Pause *pause, const Thread *thread);

#endif
