/* What /proc tells of the process's threads. */
#ifndef HEAPLEDGER_SCAN_THREADS_H
#define HEAPLEDGER_SCAN_THREADS_H

#include "common/scan/state.h"

static inline Thread *threads_end(Scanner *scan) { return scan->threads + scan->thread_count; }

/* Adds the threads that are not known yet. Returns how many, or a negative errno. */
int threads_discover(Scanner *scan);

/* Refreshes its name, inner tid, `asleep` and `switches`, and notices if it has ended. */
void thread_read_status(Scanner *scan, Thread *thread);

/* Refreshes the system call that it sleeps in, with its arguments and stack pointer. */
void thread_read_syscall(Scanner *scan, Thread *thread);

bool thread_is_caller(const Scanner *scan, const Thread *thread);

/* Whether it exists, and nothing keeps it from running. */
bool thread_is_loose(const Scanner *scan, const Thread *thread);

/* Emits every thread. Call it after memory is read, so that it can tell which ran meanwhile. */
void threads_emit(Scanner *scan);

#endif
