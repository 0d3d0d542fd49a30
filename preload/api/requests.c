/* Pauses, flushes and snapshots. */
#include "api/call.h"
#include "api/calls.h"
#include "events/pause.h"
#include "file/buffers.h"
#include "lifecycle/self_scan.h"
#include "lifecycle/start.h"
#include "state/image.h"

void api_stop(void) {
  image_ensure_started();
  pause_begin();
}

void api_start(void) {
  image_ensure_started();
  pause_end();
}

void api_flush(void) {
  image_ensure_started();
  /* A chunk after the end record would take that back. */
  if (!this_process.recording || !image_is_caller() || buffers_head->state != RECORDER_RECORDING)
    return;
  Trouble trouble = {0};
  for (Stream *stream = all_streams; stream && !trouble.cause; stream = stream->next)
    trouble = stream_write_out(stream, WRITE_ORDINARY);
  if (trouble.cause) image_stop(trouble);
}

void api_snapshot(void) {
  image_ensure_started();
  if (!scan_on_request(SCAN_BY_PROGRAM)) call_misused(MISUSE_BAD_ARGUMENT);
}
