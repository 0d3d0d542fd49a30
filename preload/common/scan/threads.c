#include "common/scan/threads.h"

#include "common/os/sys.h"
#include "common/scan/output.h"
#include "common/scan/pointers.h"
#include "common/scan/proc.h"
#include "common/scan/stacks.h"
#include "scan_cpu.h"

#include <errno.h>
#include <string.h>

static int open_thread_file(Lines *lines, Scanner *scan, const Thread *thread, const char *name) {
  char directory[PROC_PATH_BYTES];
  proc_task_directory(scan, thread->tid, directory);
  return lines_open(lines, scan, directory, name);
}

static void parse_status(Thread *thread, const char *line) {
  const char *value;
  if ((value = after_prefix(line, "Name:\t"))) {
    *(char *)mempcpy(thread->name, value, strnlen(value, sizeof thread->name - 1)) = '\0';
  } else if ((value = after_prefix(line, "State:\t"))) {
    thread->asleep = *value != 'R';
    if (*value == 'Z' || *value == 'X') thread->hold = HOLD_GONE;
  } else if ((value = after_prefix(line, "NSpid:"))) {
    for (uint64_t tid; (tid = parse_number(&value, 10));) thread->inner_tid = (int)tid;
  } else if ((value = after_prefix(line, "voluntary_ctxt_switches:"))) {
    thread->switches = thread->sleeps = parse_number(&value, 10);
  } else if ((value = after_prefix(line, "nonvoluntary_ctxt_switches:"))) {
    thread->switches += parse_number(&value, 10);
  }
}

void thread_read_status(Scanner *scan, Thread *thread) {
  Lines lines;
  thread->asleep = false;
  int error = open_thread_file(&lines, scan, thread, "status");
  if (error == -ENOENT || error == -ESRCH) thread->hold = HOLD_GONE;
  if (error) return;
  for (const char *line; (line = lines_next(&lines));) parse_status(thread, line);
  lines_close(&lines);
}

/* The line is `running`, or `-1 SP PC` outside a system call, or `NUMBER ARGUMENT... SP PC`. */
static void parse_syscall(Thread *thread, const char *line) {
  if (after_prefix(line, "running")) return;
  const char *rest = after_prefix(line, "-1");
  if (!rest) {
    rest = line;
    thread->syscall = (long)parse_number(&rest, 10);
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) thread->arguments[i] = parse_number(&rest, 16);
  }
  thread->stack_pointer = parse_number(&rest, 16);
}

void thread_read_syscall(Scanner *scan, Thread *thread) {
  Lines lines;
  thread->syscall = -1;
  thread->stack_pointer = 0;
  if (open_thread_file(&lines, scan, thread, "syscall")) return;
  const char *line = lines_next(&lines);
  if (line) parse_syscall(thread, line);
  lines_close(&lines);
}

/* The kernel lists threads in one order, so the search starts where the last one ended. */
static bool is_known(const Scanner *scan, uint32_t known, uint32_t *hint, int tid) {
  for (uint32_t tried = 0; tried < known; tried++, *hint = (*hint + 1) % known)
    if (scan->threads[*hint].tid == tid) return true;
  return false;
}

static void add_thread(Scanner *scan, int tid) {
  if (scan->thread_count == MAX_THREADS) {
    scan->doubts |= DOUBT_OVERFLOW;
    return;
  }
  Thread *thread = &scan->threads[scan->thread_count++];
  *thread = (Thread){.tid = tid, .inner_tid = tid, .syscall = -1};
  thread_read_status(scan, thread);
  const ScanRequest *request = scan->request;
  if (!request->caller || thread_is_caller(scan, thread)) return;
  if (thread->inner_tid == sys(gettid)) thread->hold = HOLD_GONE; /* The scanner's own. */
}

int threads_discover(Scanner *scan) {
  char directory[PROC_PATH_BYTES];
  proc_task_directory(scan, 0, directory);
  Listing tids;
  int error = listing_open(&tids, scan, directory, "");
  if (error) return error;
  uint32_t known = scan->thread_count;
  uint32_t hint = 0;
  for (const char *name; (name = listing_next(&tids));) {
    int tid = (int)parse_number(&name, 10);
    if (!is_known(scan, known, &hint, tid)) add_thread(scan, tid);
  }
  listing_close(&tids);
  return (int)(scan->thread_count - known);
}

bool thread_is_caller(const Scanner *scan, const Thread *thread) {
  return scan->request->caller && thread->inner_tid == scan->request->caller->tid;
}

bool thread_is_loose(const Scanner *scan, const Thread *thread) {
  return thread->hold != HOLD_GONE && thread->hold != HOLD_STOPPED &&
         !thread_is_caller(scan, thread);
}

static ThreadView view_caller(const ScanCaller *caller, ThreadRoots *roots) {
  roots->lowest_live = caller->registers.value[REGISTER_SP];
  roots->thread_pointer = caller->thread_pointer;
  roots->count = REGISTER_COUNT;
  memcpy(roots->words, &caller->registers, sizeof caller->registers);
  roots->words[roots->count++] = caller->signal_stack;
  return THREAD_STOPPED;
}

static ThreadView view_loose(Scanner *scan, Thread *thread, ThreadRoots *roots) {
  if (!scan->outcome.hindrance) scan->outcome.hindrance = thread->hindrance;
  Thread before = *thread;
  thread_read_status(scan, thread);
  if (!before.asleep || !thread->asleep || thread->switches != before.switches)
    return THREAD_RUNNING;
  if (thread->stack_pointer) roots->lowest_live = thread->stack_pointer - RED_ZONE_BYTES;
  roots->count = thread->syscall >= 0 ? SYSCALL_ARGUMENTS : 0;
  memcpy(roots->words, thread->arguments, sizeof thread->arguments);
  return THREAD_ASLEEP;
}

static ThreadView view(Scanner *scan, Thread *thread, ThreadRoots *roots) {
  if (thread_is_caller(scan, thread)) return view_caller(scan->request->caller, roots);
  if (thread->hold != HOLD_STOPPED) return view_loose(scan, thread, roots);
  return cpu_read_roots(thread->tid, roots) ? THREAD_STOPPED : THREAD_RUNNING;
}

static uint64_t find_stack_start(Scanner *scan, const Thread *thread, const ThreadRoots *roots) {
  const ScanCaller *caller = scan->request->caller;
  if (thread_is_caller(scan, thread) && caller->stack_start) return caller->stack_start;
  return stack_start_of(scan, roots->thread_pointer, roots->lowest_live);
}

void threads_emit(Scanner *scan) {
  for (Thread *thread = scan->threads; thread < threads_end(scan); thread++) {
    if (thread->hold == HOLD_GONE) continue;
    ThreadRoots roots = {.words = scan->registers};
    ThreadView seen = view(scan, thread, &roots);
    thread->thread_pointer = roots.thread_pointer;
    uint64_t stack_start = find_stack_start(scan, thread, &roots);
    size_t pointers = pointers_keep(scan, roots.words, roots.count);
    scan_emit(scan, SCAN_RECORD_THREAD,
              FIELDS(NUMBER(thread->inner_tid), BYTES(thread->name, strlen(thread->name)),
                     NUMBER(seen), NUMBER(roots.lowest_live), NUMBER(roots.thread_pointer),
                     BYTES(roots.words, pointers * sizeof(uint64_t)), NUMBER(thread->sleeps),
                     NUMBER(stack_start)));
    scan->outcome.threads++;
  }
}
