/* What the parts of a pause share. */
#ifndef HEAPLEDGER_PAUSE_STATE_H
#define HEAPLEDGER_PAUSE_STATE_H

#include "common/finish/call.h"
#include "common/format/scan.h"
#include "common/os/clock.h"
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

/* Code that the process has, and that its threads can be sent through: see landmarks.h. */
typedef struct {
  bool sought;
  uint64_t system_call; /* Makes one, and returns. */
  uint64_t sigreturn;
  uint64_t libc_start, libc_end;
} Landmarks;

typedef enum {
  PAUSE_DONE,       /* Each thread is stopped, or has a hindrance. */
  PAUSE_TAKEN,      /* Another pause has the process. Exit, and try again from a new tracer. */
  PAUSE_DENIED,     /* Only with `must_trace`. */
  PAUSE_UNREADABLE, /* /proc does not show the process. */
} PauseStatus;

typedef enum { HOLD_NONE, HOLD_SEIZED, HOLD_STOPPING, HOLD_STOPPED, HOLD_VISITING, HOLD_GONE } Hold;

typedef struct {
  int tid;       /* As the tracer's /proc names it. */
  int inner_tid; /* As the process knows it, which differs in a container. */
  Hold hold;
  Hindrance hindrance;
  int tracer;
  bool job_stopped; /* By SIGSTOP or the like: it must not be let run. */
  bool asleep;
  bool has_handlers; /* The program has been seen to have a signal handler of its own. */
  bool has_shadow_stack;
  unsigned seccomp_mode, seccomp_filters;
  bool has_shared_signal; /* One that was sent to the process is pending, and not blocked here. */
  uint64_t switches;      /* How often it has left a CPU. */
  uint64_t sleeps;        /* Of those, how often by choice. */
  Call call;              /* What it was asleep in at the last look. */
  Call last_sleep;        /* The same, at the last look that found it in a call. */
  uint64_t stack_pointer; /* As it was found, or 0. */
  uint64_t instruction;   /* The same, if it is stopped. */
  bool was_waiting;       /* It was stopped in a call_is_wait(). */
  bool was_finishing;     /* That call was its finisher's. */
  uint64_t thread_pointer;
  uint64_t asleep_since;   /* A time by which that call had begun, or 0. */
  uint64_t waited_address; /* Where its finisher is to be told how long ago that is, or 0. */
  TimeLeft time_left;      /* As of `stopped_at`. */
  uint64_t stopped_at;
  bool shortens_timeout; /* Its call is restarted with what is then left of it. */
  bool was_moved;        /* We have set its registers: see rewind.h. */
  char name[THREAD_NAME_BYTES];
} Thread;

/* It is large, but touched only as far as it is used. */
typedef struct Pause {
  PauseRequest request;
  PauseStatus status;
  int error;       /* The errno behind PAUSE_DENIED or PAUSE_UNREADABLE. */
  bool overflowed; /* There are more than MAX_THREADS. */
  bool denied;     /* For some thread, and not for a passing reason. */
  enum { SHADOWS_UNSOUGHT, SHADOWS_NONE, SHADOWS_MAPPED } shadows; /* See threads.c. */
  uint32_t thread_count;
  Landmarks landmarks;
  int64_t clock_offsets[MAX_CPUS]; /* See sleep_time.c. */
  char text[PROC_BUFFER_BYTES];
  _Alignas(uint64_t) char listing[PROC_BUFFER_BYTES];
  Thread threads[MAX_THREADS];
} Pause;

static inline Thread *threads_end(Pause *pause) { return pause->threads + pause->thread_count; }

static inline uint64_t pause_now(void) { return clock_ns_by_call(CLOCK_MONOTONIC); }

static inline void pause_nap(void) {
  enum { NAP_NS = 20 * 1000 };
  sys(clock_nanosleep, CLOCK_MONOTONIC, 0, &((struct timespec){.tv_nsec = NAP_NS}), NULL);
}

#endif
