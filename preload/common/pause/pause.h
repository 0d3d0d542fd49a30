/* Stops the threads of a process with ptrace, and lets them go, so that the process cannot tell.
 *
 * Guarantees
 * - No signal is sent, lost or held back, and a process that job control has stopped stays so.
 * - No system call returns differently. One that a stop fails with EINTR is made again, for what is
 *   left of its timeout; one that it cuts short is completed, and returns the sum. The thread does
 *   that by itself once it runs on (finish/finish.h). A thread that sleeps in a call for which this
 *   cannot be done is not stopped (call_is_delicate).
 * - Without a finisher, timeouts start anew, and every thread that sleeps in a transfer is left
 *   alone. Looking is then a race: one that enters it just then may get a short count.
 * - Every wait is bounded, also when the process calls exec or dies meanwhile.
 * - Between any two calls of this module the tracer may die: the kernel then lets the threads go,
 *   unharmed. Within a call every signal is blocked, so only SIGKILL can leave a call unmended.
 * - Of two pauses of one process, one gets PAUSE_TAKEN before it has stopped any thread that the
 *   other wants.
 *
 * The tracer must be a process made for one pause, with no children, that exits soon afterwards:
 * only so can a thread that never stopped be let go. It gets a name and a SIGCHLD handler. Nothing
 * here needs a recorder in the process, allocates, or calls more of libc than its string functions.
 */
#ifndef HEAPLEDGER_PAUSE_PAUSE_H
#define HEAPLEDGER_PAUSE_PAUSE_H

#include "common/arch/call.h"
#include "common/format/scan.h"
#include "common/os/proc.h"

enum { MAX_THREADS = 1 << 16, THREAD_NAME_BYTES = 16, MAX_CPUS = 1024 };

typedef struct {
  int pid;
  int caller;        /* The tid of a thread of it that waits for the tracer, or is it; or 0. */
  bool may_trace;    /* Otherwise threads are only looked at, and the tracer may be any task. */
  bool must_trace;   /* Stop none if ptrace is denied for any. */
  bool may_move;     /* The tracer may set its own affinity. Otherwise timeouts start anew. */
  uint64_t finisher; /* What cpu_finisher() returns in the process, or 0. It is checked. */
} PauseRequest;

typedef enum {
  PAUSE_DONE,       /* Each thread is stopped, or has a hindrance. */
  PAUSE_TAKEN,      /* Another pause has the process. Exit, and try again from a new tracer. */
  PAUSE_DENIED,     /* Only with `must_trace`. */
  PAUSE_UNREADABLE, /* /proc does not show the process. */
} PauseStatus;

typedef enum { HOLD_NONE, HOLD_SEIZED, HOLD_STOPPING, HOLD_STOPPED, HOLD_GONE } Hold;

typedef struct {
  int tid;       /* As the tracer's /proc names it. */
  int inner_tid; /* As the process knows it, which differs in a container. */
  Hold hold;
  Hindrance hindrance;
  int tracer;
  bool job_stopped; /* By SIGSTOP or the like: it must not be let run. */
  bool asleep;
  bool has_shared_signal; /* One that was sent to the process is pending, and not blocked here. */
  uint64_t switches;      /* How often it has left a CPU. */
  uint64_t sleeps;        /* Of those, how often by choice. */
  Call call;              /* What it was last seen asleep in. */
  uint64_t stack_pointer; /* As it was found, or 0. */
  uint64_t thread_pointer;
  uint64_t asleep_since;   /* A time by which that call had begun, or 0. */
  uint64_t waited_address; /* Where its finisher is to be told how long ago that is, or 0. */
  char name[THREAD_NAME_BYTES];
} Thread;

/* It is large, but touched only as far as it is used. */
typedef struct {
  PauseRequest request;
  PauseStatus status;
  int error;       /* The errno behind PAUSE_DENIED or PAUSE_UNREADABLE. */
  bool overflowed; /* There are more than MAX_THREADS. */
  bool denied;     /* For some thread, and not for a passing reason. */
  uint32_t thread_count;
  int64_t clock_offsets[MAX_CPUS]; /* See sleep_time.c. */
  char text[PROC_BUFFER_BYTES];
  _Alignas(uint64_t) char listing[PROC_BUFFER_BYTES];
  Thread threads[MAX_THREADS];
} Pause;

static inline Thread *threads_end(Pause *pause) { return pause->threads + pause->thread_count; }

/* Stops every thread that it can. Call pause_release() whatever it returns. */
PauseStatus pause_process(Pause *pause, const PauseRequest *request);

/* Lets one stopped thread run, as to leave a lock, until pause_again() stops whatever runs. */
void pause_let_run(Thread *thread);
PauseStatus pause_again(Pause *pause);

/* Waits a little for the threads that are not stopped to fall asleep, and notes where they do.
 * Returns whether there are none, so that nothing in the process can run. */
bool pause_settle(Pause *pause);

/* Whether the process is still the one that was paused. Once it is being killed, or replaced by
 * exec, its threads vanish while its memory can still be read: ask after reading. */
bool pause_is_intact(Pause *pause);

void pause_release(Pause *pause);

/* Sleeps a moment. Returns false instead once `deadline`, by pause_now(), has passed. */
bool pause_nap_until(uint64_t deadline);
uint64_t pause_now(void);

#endif
