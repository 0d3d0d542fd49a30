#include "stream/closing.h"

#include "common/os/clock.h"
#include "file/buffers.h"
#include "file/trace.h"
#include "state/warning.h"
#include "stream/order.h"

enum { END_WAIT_MS = 200 };

static Lock lock;
static End end;
static atomic_bool closing; /* From before the first stream is written out until the end is. */

void closing_start(void) {
  lock = (Lock){0};
  end = (End){0};
  closing = false;
}

const char *trouble_text(Trouble trouble) {
  static const char *const reasons[] = {
      [STOP_DETACHED] = "it was detached",
      [STOP_IO_ERROR] = "cannot write in the recording's directory",
      [STOP_DISK_NEARLY_FULL] = "the disk is nearly full",
      [STOP_FILE_SIZE_LIMIT] = "the file-size limit (ulimit -f) is reached",
      [STOP_MAX_SIZE] = "the recording has reached its --max-size",
      [STOP_KEEP] = "the recording has no more room (see --keep), and no keeper folds it in time",
      [STOP_EMPTIED] = "the trace has been emptied",
      [STOP_NO_MEMORY] = "out of memory",
      [STOP_SANDBOXED] = "the program's seccomp filter does not allow the recorder's system calls",
  };
  return reasons[trouble.cause];
}

void warn_of_trouble(const char *what, Trouble trouble) {
  warn_once(what, trouble_text(trouble), trouble.error);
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
  if (trouble.cause == STOP_DETACHED) end = (End){.reason = END_DETACHED};
  end.cut = order_present(); /* While every thread still records all that it does. */
  this_process.recording = false;
  buffers_head->stop_cause = trouble.cause;
  buffers_head->stop_errno = (uint32_t)trouble.error;
  buffers_head->state = RECORDER_STOPPED;
  if (end.reason != END_DETACHED) warn_of_trouble("recording stops here", trouble);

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
static void close_locked(void) {
  closing = true;
  if (buffers_head->state != RECORDER_STOPPED) {
    end.cut = order_present();
    Trouble trouble = write_streams(&end.cut);
    if (!trouble.cause) trouble = write_end();
    if (trouble.cause)
      stop_locked(trouble);
    else
      buffers_head->state = RECORDER_ENDED;
    /* An exec may yet fail, so there it is the next image that removes the file. */
    if (!trouble.cause && end.reason != END_EXEC) buffers_remove();
  }
  closing = false;
}

void image_end(End how) {
  lock_take(&lock);
  end = how;
  close_locked();
  lock_release(&lock);
}

void image_end_again(void) {
  lock_take(&lock);
  close_locked();
  lock_release(&lock);
}

bool image_is_ending(void) { return closing || buffers_head->state == RECORDER_ENDED; }

void image_await_end(void) { wait_while(image_is_ending, END_WAIT_MS); }
