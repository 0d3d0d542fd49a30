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

typedef struct {
  Thread thread; /* As it was. */
  ThreadView view;
  ThreadRoots roots;
} Sight;

static Sight look_at(Scanner *scan, Thread *thread) {
  Sight sight = {.roots.words = scan->registers};
  sight.view = view(scan, thread, &sight.roots);
  thread->thread_pointer = sight.roots.thread_pointer;
  sight.thread = *thread;
  return sight;
}

static void emit(Scanner *scan, const Sight *sight) {
  const Thread *thread = &sight->thread;
  const ThreadRoots *roots = &sight->roots;
  uint64_t stack_start = find_stack_start(scan, thread, roots);
  size_t pointers = pointers_keep(scan, roots->words, roots->count);
  scan_emit(scan, SCAN_RECORD_THREAD,
            FIELDS(NUMBER(thread->inner_tid), BYTES(thread->name, strlen(thread->name)),
                   NUMBER(sight->view), NUMBER(roots->lowest_live), NUMBER(roots->thread_pointer),
                   BYTES(roots->words, pointers * sizeof(uint64_t)), NUMBER(thread->sleeps),
                   NUMBER(stack_start)));
  scan->outcome.threads++;
}

static void look_at_all(Scanner *scan, void (*use)(Scanner *, const Sight *)) {
  for (Thread *thread = scan->pause.threads; thread < threads_end(&scan->pause); thread++) {
    if (thread->hold == HOLD_GONE) continue;
    Sight sight = look_at(scan, thread);
    use(scan, &sight);
  }
}

static void keep(Scanner *scan, const Sight *sight) {
  stash_add(&scan->twin.threads, sight, sizeof *sight);
  stash_add(&scan->twin.threads, sight->roots.words, sight->roots.count * sizeof(uint64_t));
}

bool threads_keep(Scanner *scan) {
  look_at_all(scan, keep);
  return !scan->twin.threads.failed;
}

static void emit_kept(Scanner *scan) {
  const Stash *kept = &scan->twin.threads;
  for (size_t at = 0; at < kept->bytes;) {
    Sight *sight = (Sight *)(kept->start + at);
    sight->roots.words = (uint64_t *)(sight + 1);
    at += sizeof *sight + sight->roots.count * sizeof(uint64_t);
    emit(scan, sight);
  }
}

void threads_emit(Scanner *scan) {
  if (scan->twin.is_read)
    emit_kept(scan);
  else
    look_at_all(scan, emit);
}
