#include "process/ending.h"

#include "common/settings/settings.h"
#include "file/buffers.h"
#include "file/trace.h"
#include "os/warning.h"
#include "process/host.h"
#include "process/internal.h"
#include "process/resident.h"
#include "process/self_scan.h"
#include "process/start.h"
#include "stream/events.h"
#include "stream/owners.h"

enum {
  END_WAIT_MS = 200,
  /* A forked child that leaves by _exit is often one of many, each with all its parent's memory. */
  MAX_SCANNED_FORK_BYTES = 64 << 20,
};

static Lock lock;
static End end;
static atomic_bool exiting;
static atomic_bool folding; /* From before the first stream is written out until the end is. */
static int quick_exit_status;
static THREAD_LOCAL bool exits_after_fork;

void ending_start(void) {
  lock = (Lock){0};
  end = (End){0};
  exiting = folding = false;
}

void warn_of_trouble(const char *what, Trouble trouble) {
  static const char *const reasons[] = {
      [STOP_IO_ERROR] = "cannot write in the recording's directory",
      [STOP_DISK_NEARLY_FULL] = "the disk is nearly full",
      [STOP_FILE_SIZE_LIMIT] = "the file-size limit (ulimit -f) is reached",
      [STOP_MAX_SIZE] = "the recording has reached its --max-size",
      [STOP_NO_MEMORY] = "out of memory",
      [STOP_SANDBOXED] = "the program's seccomp filter does not allow the recorder's system calls",
  };
  warn_once(what, reasons[trouble.cause], trouble.error);
}

/* Call it after taking the cut and before writing: a free that is not noted is then published. */
static void note_moving(void) {
  static uint64_t blocks[MAX_MOVING_BLOCKS];
  end.moving = blocks;
  end.moving_count = 0;
  for (const Stream *stream = all_streams; stream; stream = stream->next) {
    uint64_t block = atomic_load_explicit(&stream->buffer->moving, memory_order_acquire);
    if (block && end.moving_count < MAX_MOVING_BLOCKS) blocks[end.moving_count++] = block;
  }
}

/* Writes out every stream that it can. `cut` falls back to before anything that stays unwritten. */
static Trouble write_streams(Cut *cut) {
  Trouble last = {0};
  note_moving();
  for (Stream *stream = all_streams; stream; stream = stream->next) {
    Trouble trouble = stream_write_out(stream, WRITE_LAST);
    if (!trouble.cause) continue;
    last = trouble;
    if (stream != definitions && stream->written_key <= cut->key)
      *cut = (Cut){stream->written_key, stream->id, stream->written};
  }
  return last;
}

static Trouble write_end(void) {
  end.time_ns = clock_ns(CLOCK_BOOTTIME);
  end.untraced_children = buffers_head->untraced_children;
  end.untraced_child_errno = buffers_head->untraced_child_errno;
  return trace_write_end(&end);
}

static void stop_locked(Trouble trouble) {
  end = (End){.reason = END_STOPPED, .status = trouble.cause, .error = trouble.error};
  end.cut = order_present(); /* While every thread still records all that it does. */
  live.recording = false;
  buffers_head->stop_cause = trouble.cause;
  buffers_head->stop_errno = (uint32_t)trouble.error;
  buffers_head->state = RECORDER_STOPPED;
  warn_of_trouble("recording stops here", trouble);

  bool all_written = !write_streams(&end.cut).cause;
  if (!all_written && buffers_are_shared()) return; /* The buffers file has the rest. */
  if (!write_end().cause) buffers_remove();
}

void image_stop(Trouble trouble) {
  lock_take(&lock);
  if (buffers_head->state != RECORDER_STOPPED) stop_locked(trouble);
  lock_release(&lock);
}

/* Puts all events so far in the trace, and then `end`. */
static void fold(void) {
  lock_take(&lock);
  folding = true;
  if (buffers_head->state != RECORDER_STOPPED) {
    end.cut = order_present();
    Trouble trouble = write_streams(&end.cut);
    if (!trouble.cause) trouble = write_end();
    if (trouble.cause)
      stop_locked(trouble);
    else
      buffers_head->state = RECORDER_FOLDED;
    /* An exec may yet fail, so there it is the next image that removes the file. */
    if (!trouble.cause && end.reason != END_EXEC) buffers_remove();
  }
  folding = false;
  lock_release(&lock);
}

void image_end_again(void) { fold(); }

bool image_is_ending(void) { return folding || buffers_head->state == RECORDER_FOLDED; }

void image_await_end(void) { wait_while(image_is_ending, END_WAIT_MS); }

void image_end_untraced(void) {
  end = (End){.reason = END_UNTRACED};
  fold();
  live.recording = false;
}

/* Returns the calling thread's stream, entered; or NULL if the image has had no event at all. */
static Stream *take_last_sample(Resident *now) {
  *now = resident_read();
  Stream *stream = all_streams == definitions && !image_has_heap() ? NULL : stream_enter();
  if (stream && stream_stamp(stream)) resident_put(stream, *now);
  return stream;
}

static bool wants_scan(bool orderly, Resident now) {
  bool large_fork = image_was_forked() && now.resident > MAX_SCANNED_FORK_BYTES;
  /* Without every block, a scan can call none lost. */
  bool wanted = !settings.no_scan && !settings.sample_bytes && (orderly || !large_fork);
  return wanted && live.recording && image_has_heap();
}

void image_exit(int status, bool orderly) {
  if (!live.recording || !image_is_caller() || atomic_exchange(&exiting, true)) return;
  shield_begin();
  Resident now;
  Stream *stream = take_last_sample(&now);
  if (wants_scan(orderly, now)) scan_self(SCAN_AT_EXIT);
  end = (End){.reason = END_EXIT, .status = status & 0xff, .peak_resident_bytes = now.peak};
  fold();
  if (stream) {
    stream_leave(stream);
    stream->outlived_end = true;
  }
  shield_end();
}

void image_before_exec(const char *program, Obstacle obstacle) {
  Resident now;
  Stream *stream = take_last_sample(&now);
  lock_take(&lock);
  end = (End){.reason = END_EXEC,
              .peak_resident_bytes = now.peak,
              .program = program,
              .obstacle = obstacle};
  lock_release(&lock);
  fold();
  if (stream) stream_leave(stream);
}

void image_after_failed_exec(void) {
  uint32_t folded = RECORDER_FOLDED;
  if (exiting || !atomic_compare_exchange_strong(&buffers_head->state, &folded, RECORDER_RECORDING))
    return;
  /* A chunk after the end record takes it back. */
  Stream *stream = stream_enter();
  if (!stream) return;
  Trouble trouble = stream_stamp(stream) ? stream_write_out(stream, WRITE_ORDINARY) : (Trouble){0};
  if (trouble.cause) image_stop(trouble);
  stream_leave(stream);
}

static void on_orderly_exit(int status, void *unused) {
  (void)unused;
  image_ensure_started();
  image_exit(status, true);
}

static void on_quick_exit(void) { image_exit(quick_exit_status, false); }

void ending_expect_quick_exit(int status) { quick_exit_status = status; }

static void on_fork_in_parent(void) {
  if (exits_after_fork) image_exit(0, false);
}

void ending_expect_exit_after_fork(bool expected) {
  exits_after_fork = expected;
  bool fork_failed = !expected && live.recording && atomic_exchange(&exiting, false);
  if (!fork_failed) return;
  if (this_thread.stream) this_thread.stream->outlived_end = false;
  image_after_failed_exec();
}

void ending_register(void) {
  static atomic_flag registered = ATOMIC_FLAG_INIT;
  if (!live.recording || atomic_flag_test_and_set(&registered)) return;
  internal_begin();
  real.on_exit(on_orderly_exit, NULL);
  (void)at_quick_exit(on_quick_exit);
  pthread_atfork(NULL, on_fork_in_parent, NULL);
  internal_end();
}
