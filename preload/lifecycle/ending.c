#include "lifecycle/ending.h"

#include "common/settings/settings.h"
#include "events/events.h"
#include "events/owners.h"
#include "events/resident.h"
#include "file/buffers.h"
#include "lifecycle/self_scan.h"
#include "stack/generated.h"
#include "state/image.h"

enum {
  /* A forked child that leaves by _exit is often one of many, each with all its parent's memory. */
  MAX_SCANNED_FORK_BYTES = 64 << 20,
};

static atomic_bool exiting;

void ending_start(void) { exiting = false; }

/* Returns the calling thread's stream, entered; or NULL if the image has had no event at all. */
static Stream *take_last_sample(Resident *now) {
  generated_read_names();
  *now = resident_read();
  Stream *stream = all_streams == definitions && !image_has_heap() ? NULL : stream_enter();
  if (stream && stream_stamp(stream)) resident_put(stream, *now);
  return stream;
}

static bool wants_scan(bool orderly, Resident now) {
  bool large_fork = this_image.forked && now.resident > MAX_SCANNED_FORK_BYTES;
  /* Without every block, a scan can call none lost. */
  bool wanted = !settings.no_scan && !settings.sample_bytes && (orderly || !large_fork);
  return wanted && this_process.recording && image_has_heap();
}

void image_exit(int status, bool orderly) {
  if (!this_process.recording || !image_is_caller() || atomic_exchange(&exiting, true)) return;
  shield_begin();
  image_await_end(); /* Another thread's exec, unless it fails. */
  Resident now;
  Stream *stream = take_last_sample(&now);
  if (wants_scan(orderly, now)) scan_self(SCAN_AT_EXIT);
  image_end((End){.reason = END_EXIT, .status = status & 0xff, .peak_resident_bytes = now.peak});
  if (stream) {
    stream_leave(stream);
    stream->outlived_end = true;
  }
  shield_end();
}

void image_detach(void) {
  Resident now;
  Stream *stream = take_last_sample(&now);
  if (stream) stream_leave(stream);
  image_stop((Trouble){.cause = STOP_DETACHED});
}

void image_before_exec(const char *program, Obstacle obstacle) {
  /* The scan would be lost, and a traced thread gains no privileges from a setuid program. */
  scan_await();
  Resident now;
  Stream *stream = take_last_sample(&now);
  image_end((End){.reason = END_EXEC,
                  .peak_resident_bytes = now.peak,
                  .program = program,
                  .obstacle = obstacle});
  if (stream) stream_leave(stream);
}

void image_after_failed_exec(void) {
  uint32_t folded = RECORDER_ENDED;
  if (exiting || !atomic_compare_exchange_strong(&buffers_head->state, &folded, RECORDER_RECORDING))
    return;
  /* A chunk after the end record takes it back. */
  Stream *stream = stream_enter();
  if (!stream) return;
  Trouble trouble = stream_stamp(stream) ? stream_write_out(stream, WRITE_ORDINARY) : (Trouble){0};
  if (trouble.cause) image_stop(trouble);
  stream_leave(stream);
}

void image_after_failed_exit(void) {
  if (!this_process.recording || !atomic_exchange(&exiting, false)) return;
  if (own_stream()) own_stream()->outlived_end = false;
  image_after_failed_exec();
}
