#include "lifecycle/python_end.h"

#include "common/settings/settings.h"
#include "lifecycle/self_scan.h"
#include "python/back_doors.h"
#include "python/code.h"
#include "stream/put.h"

void *python_end_seen;

static atomic_bool has_ended;
static const Stream *awaited;

static bool is_awaited_busy(void) { return awaited->buffer->busy; }

/* The frames of other threads are about to be freed. From its next event on, each of them leaves
 * its own alone: see python_thread(). */
static void await_walks(void) {
  enum { PATIENCE_MS = 1000 };
  for (awaited = all_streams; awaited && this_process.recording; awaited = awaited->next)
    if (awaited != this_thread.stream) wait_while(is_awaited_busy, PATIENCE_MS);
}

/* A host may start and stop an interpreter for each job, so only the first end has a scan. */
static bool is_scan_due(void) {
  return this_process.recording && python.layout && *python.finalizing && !has_ended &&
         !settings.no_scan && !settings.sample_bytes;
}

void python_end_notice(void) {
  python_end_seen = *python.finalizing;
  if (!python_end_seen) {
    code_forget_all();
    if (this_process.recording && python.layout) definitions_put(RECORD_PYTHON_RESTART, NULL, 0);
    return;
  }
  back_doors_forget();
  await_walks();
  if (is_scan_due()) scan_on_request(SCAN_AT_PYTHON_END);
  has_ended = true;
  interpreter_forget_modules();
}

/* Where the allocator is not wrapped, the end is never noticed. Only one wait is spent on that. */
void python_end_await(void) {
  enum { PATIENCE_MS = 250 };
  wait_while(is_scan_due, PATIENCE_MS);
  if (is_scan_due()) has_ended = true;
}
