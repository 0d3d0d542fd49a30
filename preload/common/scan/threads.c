#include "common/scan/threads.h"

#include "common/pause/threads.h"
#include "common/scan/output.h"
#include "common/scan/pointers.h"
#include "common/scan/stacks.h"
#include "pause_cpu.h"
#include "scan_cpu.h"

#include <string.h>

static ThreadView view_caller(const ScanCaller *caller, ThreadRoots *roots) {
  roots->lowest_live = caller->registers.value[REGISTER_SP];
  roots->thread_pointer = caller->thread_pointer;
  roots->count = REGISTER_COUNT;
  memcpy(roots->words, &caller->registers, sizeof caller->registers);
  roots->words[roots->count++] = caller->signal_stack;
  return THREAD_STOPPED;
}

static uint64_t lowest_live(const Thread *thread) {
  return thread->stack_pointer ? thread->stack_pointer - RED_ZONE_BYTES : 0;
}

static ThreadView view_loose(Scanner *scan, Thread *thread, ThreadRoots *roots) {
  if (!scan->outcome.hindrance) scan->outcome.hindrance = thread->hindrance;
  Thread before = *thread;
  thread_read_status(&scan->pause, thread);
  if (!before.asleep || !thread->asleep || thread->switches != before.switches)
    return THREAD_RUNNING;
  roots->lowest_live = lowest_live(thread);
  roots->count = thread->call.number != NO_CALL ? CALL_ARGUMENTS : 0;
  memcpy(roots->words, thread->call.argument, sizeof thread->call.argument);
  return THREAD_ASLEEP;
}

static ThreadView view(Scanner *scan, Thread *thread, ThreadRoots *roots) {
  if (thread_is_caller(&scan->pause, thread)) return view_caller(scan->request->caller, roots);
  if (thread->hold != HOLD_STOPPED) return view_loose(scan, thread, roots);
  if (!cpu_read_roots(thread->tid, roots)) return THREAD_RUNNING;
  roots->lowest_live = lowest_live(thread);
  return THREAD_STOPPED;
}

static uint64_t find_stack_start(Scanner *scan, const Thread *thread, const ThreadRoots *roots) {
  const ScanCaller *caller = scan->request->caller;
  if (thread_is_caller(&scan->pause, thread) && caller->stack_start) return caller->stack_start;
  return stack_start_of(scan, roots->thread_pointer, roots->lowest_live);
}

void threads_emit(Scanner *scan) {
  for (Thread *thread = scan->pause.threads; thread < threads_end(&scan->pause); thread++) {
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
