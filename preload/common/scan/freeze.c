#include "common/scan/freeze.h"

#include "common/pause/threads.h"
#include "common/scan/allocator_use.h"
#include "common/scan/output.h"

enum { BUSY_PATIENCE_NS = 30 * NS_PER_MS };    /* For all threads to be outside the hooks. */
enum { MALLOC_PATIENCE_NS = 250 * NS_PER_MS }; /* Longer, since no verdict is sure without it. */

static Thread *find_thread(Pause *pause, uint32_t inner_tid) {
  for (Thread *thread = pause->threads; thread < threads_end(pause); thread++)
    if (thread->inner_tid == (int)inner_tid && thread->hold != HOLD_GONE) return thread;
  return NULL;
}

/* Returns whether any thread is inside a hook. With `release`, those that are stopped run on. */
static bool find_busy(Scanner *scan, bool release) {
  const ScanRequest *request = scan->request;
  bool found = false;
  for (uint32_t stream = request->head->streams; stream-- > STREAM_FIRST_EVENTS;) {
    const Buffer *buffer = request->buffer_of(request->context, stream);
    Thread *thread = buffer && buffer->busy ? find_thread(&scan->pause, buffer->tid) : NULL;
    if (!thread || thread_is_caller(&scan->pause, thread)) continue;
    if (release && (thread->job_stopped || thread->hold == HOLD_NONE)) continue;
    found = true;
    if (release && thread->hold == HOLD_STOPPED) pause_let_run(&scan->pause, thread);
  }
  return found;
}

/* The same for glibc's malloc. */
static bool find_in_malloc(Scanner *scan, bool release) {
  bool found = false;
  for (Thread *thread = scan->pause.threads; thread < threads_end(&scan->pause); thread++) {
    if ((release && thread->job_stopped) || !thread_is_in_malloc(scan, thread)) continue;
    found = true;
    if (release) pause_let_run(&scan->pause, thread);
  }
  return found;
}

static bool release_busy(Scanner *scan, uint64_t since) {
  uint64_t waited = pause_now() - since;
  bool any = waited < BUSY_PATIENCE_NS && find_busy(scan, true);
  return (waited < MALLOC_PATIENCE_NS && find_in_malloc(scan, true)) || any;
}

static PauseStatus stop_outside_hooks(Scanner *scan) {
  const ScanRequest *request = scan->request;
  PauseRequest wanted = {.pid = request->pid,
                         .caller = request->caller ? request->caller->tid : 0,
                         .may_trace = request->may_trace,
                         .must_trace = request->must_trace,
                         .may_move = request->may_trace && affinity_is_survivable(),
                         .finisher = request->head->finisher};
  PauseStatus status = pause_process(&scan->pause, &wanted);
  /* Inside realloc, a block's contents may have moved to where no record puts them yet. */
  uint64_t since = pause_now();
  while (status == PAUSE_DONE && release_busy(scan, since)) {
    pause_nap_until(UINT64_MAX);
    status = pause_again(&scan->pause);
  }
  return status;
}

void freeze(Scanner *scan) {
  static const ScanStatus statuses[] = {[PAUSE_DONE] = SCAN_DONE,
                                        [PAUSE_TAKEN] = SCAN_TAKEN,
                                        [PAUSE_DENIED] = SCAN_PTRACE_DENIED,
                                        [PAUSE_UNREADABLE] = SCAN_UNREADABLE};
  scan->outcome.status = statuses[stop_outside_hooks(scan)];
  scan->outcome.error = scan->pause.error;
  if (scan_failed(scan)) return;
  scan->frozen = pause_settle(&scan->pause);
  if (scan->pause.overflowed) scan->doubts |= DOUBT_OVERFLOW;
  if (find_busy(scan, false)) scan->doubts |= DOUBT_BUSY_THREAD;
  if (find_in_malloc(scan, false)) scan->doubts |= DOUBT_UNSETTLED_HEAP;
}

void thaw(Scanner *scan) {
  if (!scan_failed(scan) && !pause_is_intact(&scan->pause))
    scan->outcome = (ScanOutcome){.status = SCAN_UNREADABLE, .error = ESRCH};
  pause_release(&scan->pause);
  scan->outcome.pause_ns = scan_now() - scan->start_time;
}
