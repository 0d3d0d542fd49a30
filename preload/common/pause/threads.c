#include "common/pause/threads.h"

#include "common/os/sys.h"
#include "pause_cpu.h"

#include <signal.h>
#include <string.h>

#define GLIBC_SIGNALS (UINT64_C(3) << (32 - 1))

void task_directory(const Pause *pause, int tid, char path[PROC_PATH_BYTES]) {
  Text text = text_in(path, PROC_PATH_BYTES);
  text_add(&text, "/proc/");
  /* `self` is right even where /proc belongs to another pid namespace. */
  if (pause->request.caller && sys(getpid) == pause->request.pid)
    text_add(&text, "self");
  else
    text_add_number(&text, (uint64_t)pause->request.pid, 10);
  text_add(&text, "/task/");
  if (!tid) return;
  text_add_number(&text, (uint64_t)tid, 10);
  text_add(&text, "/");
}

int thread_open_file(Lines *lines, Pause *pause, const Thread *thread, const char *name) {
  char directory[PROC_PATH_BYTES];
  task_directory(pause, thread->tid, directory);
  return lines_open(lines, pause->text, directory, name);
}

static void parse_status(Thread *thread, const char *line, uint64_t *shared_signals) {
  const char *value;
  if ((value = after_prefix(line, "Name:\t"))) {
    *(char *)mempcpy(thread->name, value, strnlen(value, sizeof thread->name - 1)) = '\0';
  } else if ((value = after_prefix(line, "State:\t"))) {
    thread->asleep = *value != 'R';
    if (*value == 'Z' || *value == 'X') thread->hold = HOLD_GONE;
  } else if ((value = after_prefix(line, "TracerPid:"))) {
    thread->tracer = (int)parse_number(&value, 10);
  } else if ((value = after_prefix(line, "NSpid:"))) {
    for (uint64_t tid; (tid = parse_number(&value, 10));) thread->inner_tid = (int)tid;
  } else if ((value = after_prefix(line, "Seccomp:"))) {
    thread->seccomp_mode = (unsigned)parse_number(&value, 10);
  } else if ((value = after_prefix(line, "Seccomp_filters:"))) {
    thread->seccomp_filters = (unsigned)parse_number(&value, 10);
  } else if ((value = after_prefix(line, "ShdPnd:"))) {
    *shared_signals = parse_number(&value, 16);
  } else if ((value = after_prefix(line, "SigBlk:"))) {
    thread->has_shared_signal = *shared_signals & ~parse_number(&value, 16);
  } else if ((value = after_prefix(line, "SigCgt:"))) {
    thread->has_handlers |= (parse_number(&value, 16) & ~GLIBC_SIGNALS) != 0;
  } else if ((value = after_prefix(line, "x86_Thread_features:"))) {
    thread->has_shadow_stack = after_prefix(value, "\tshstk");
  } else if ((value = after_prefix(line, "voluntary_ctxt_switches:"))) {
    thread->switches = thread->sleeps = parse_number(&value, 10);
  } else if ((value = after_prefix(line, "nonvoluntary_ctxt_switches:"))) {
    thread->switches += parse_number(&value, 10);
  }
}

void thread_read_status(Pause *pause, Thread *thread) {
  Lines lines;
  thread->asleep = thread->has_shared_signal = false;
  int error = thread_open_file(&lines, pause, thread, "status");
  if (error == -ENOENT || error == -ESRCH) thread->hold = HOLD_GONE;
  if (error) return;
  uint64_t shared_signals = 0;
  for (const char *line; (line = lines_next(&lines));) parse_status(thread, line, &shared_signals);
  lines_close(&lines);
}

/* The line is `running`, or `-1 SP PC` outside a system call, or `NUMBER ARGUMENT... SP PC`. */
static void parse_call(Thread *thread, const char *line) {
  if (after_prefix(line, "running")) return;
  const char *rest = after_prefix(line, "-1");
  if (!rest) {
    rest = line;
    thread->call.number = (long)parse_number(&rest, 10);
    for (size_t i = 0; i < CALL_ARGUMENTS; i++) thread->call.argument[i] = parse_number(&rest, 16);
    thread->last_sleep = thread->call;
  }
  thread->stack_pointer = parse_number(&rest, 16);
}

void thread_read_call(Pause *pause, Thread *thread) {
  Lines lines;
  thread->call.number = NO_CALL;
  thread->stack_pointer = 0;
  if (thread_open_file(&lines, pause, thread, "syscall")) return;
  const char *line = lines_next(&lines);
  if (line) parse_call(thread, line);
  lines_close(&lines);
}

static bool maps_shadow_stack(Pause *pause, const Thread *thread) {
  Lines lines;
  if (thread_open_file(&lines, pause, thread, "smaps")) return false;
  bool found = false;
  for (const char *line; !found && (line = lines_next(&lines));)
    found = after_prefix(line, "VmFlags:") && strstr(line, " ss ");
  lines_close(&lines);
  return found;
}

bool thread_has_shadow_stack(Pause *pause, const Thread *thread) {
  if (pause->shadows == SHADOWS_UNSOUGHT && cpu_may_hide_shadow_stack())
    pause->shadows = maps_shadow_stack(pause, thread) ? SHADOWS_MAPPED : SHADOWS_NONE;
  return thread->has_shadow_stack || pause->shadows == SHADOWS_MAPPED;
}

ThreadStat thread_read_stat(Pause *pause, const Thread *thread) {
  enum { FIELD_FLAGS = 9, FIELD_PENDING = 31, FIELD_CPU = 39 };
  enum { FLAG_IO_WORKER = 0x10, FLAG_SIGNALED = 0x400 };
  Lines lines;
  if (thread_open_file(&lines, pause, thread, "stat")) return (ThreadStat){0};
  sys_read_text(lines.fd, pause->text, sizeof pause->text); /* A name may have line breaks. */
  lines_close(&lines);
  const char *name_end = strrchr(pause->text, ')');
  uint64_t flags = stat_field(name_end, FIELD_FLAGS);
  bool doomed = stat_field(name_end, FIELD_PENDING) >> (SIGKILL - 1) & 1;
  return (ThreadStat){.exists = name_end != NULL,
                      .killed = doomed || flags & FLAG_SIGNALED,
                      .is_io_worker = flags & FLAG_IO_WORKER,
                      .cpu = (unsigned)stat_field(name_end, FIELD_CPU)};
}

/* The kernel lists threads in one order, so the search starts where the last one ended. */
static bool is_known(const Pause *pause, uint32_t known, uint32_t *hint, int tid) {
  for (uint32_t tried = 0; tried < known; tried++, *hint = (*hint + 1) % known)
    if (pause->threads[*hint].tid == tid) return true;
  return false;
}

/* A stop would interrupt the requests that io_uring's workers are serving. */
static bool runs_the_program(Pause *pause, const Thread *thread) {
  if (after_prefix(thread->name, "iou-") && thread_read_stat(pause, thread).is_io_worker)
    return false;
  bool may_be_tracer = pause->request.caller && !thread_is_caller(pause, thread);
  return !may_be_tracer || thread->inner_tid != sys(gettid);
}

static void add_thread(Pause *pause, int tid) {
  if (pause->thread_count == MAX_THREADS) {
    pause->overflowed = true;
    return;
  }
  Thread *thread = &pause->threads[pause->thread_count++];
  *thread = (Thread){.tid = tid, .inner_tid = tid, .call.number = NO_CALL};
  thread_read_status(pause, thread);
  if (!runs_the_program(pause, thread)) thread->hold = HOLD_GONE;
}

int threads_discover(Pause *pause) {
  char directory[PROC_PATH_BYTES];
  task_directory(pause, 0, directory);
  Listing tids;
  int error = listing_open(&tids, pause->listing, directory, "");
  if (error) return error;
  uint32_t known = pause->thread_count;
  uint32_t hint = 0;
  for (const char *name; (name = listing_next(&tids));) {
    int tid = (int)parse_number(&name, 10);
    if (!is_known(pause, known, &hint, tid)) add_thread(pause, tid);
  }
  listing_close(&tids);
  return (int)(pause->thread_count - known);
}

bool thread_is_caller(const Pause *pause, const Thread *thread) {
  return thread->inner_tid == pause->request.caller;
}

bool thread_is_loose(const Pause *pause, const Thread *thread) {
  return thread->hold != HOLD_GONE && thread->hold != HOLD_STOPPED &&
         !thread_is_caller(pause, thread);
}
