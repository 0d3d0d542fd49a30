#include "control/snapshot.h"

#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The recorder's last writes, and the program's own, must still fit. */
enum { DISK_RESERVE_BYTES = 8 << 20 };

typedef struct {
  const Target *target;
  LZ4F_cctx *compressor;
  const char *trouble; /* Why the sink failed. */
  Buffer buffer;       /* Only its head is read. */
} Appender;

static const Buffer *read_buffer(void *context, uint32_t stream) {
  Appender *appender = context;
  ssize_t got = pread(appender->target->buffers_fd, &appender->buffer, BUFFER_HEAD_BYTES,
                      (off_t)buffer_file_offset(stream));
  return got == BUFFER_HEAD_BYTES ? &appender->buffer : NULL;
}

static bool is_interrupted(void) {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM);
}

static bool disk_is_nearly_full(int fd) {
  struct statvfs disk;
  return fstatvfs(fd, &disk) == 0 && disk.f_blocks &&
         disk.f_bavail * disk.f_frsize < DISK_RESERVE_BYTES;
}

/* Returns why it failed, or NULL. One write keeps the chunk whole beside the recorder's. */
static const char *append_chunk(const Target *target, const void *chunk, size_t bytes) {
  if (is_interrupted()) return "interrupted";
  if (target->head->state != RECORDER_RECORDING) return "its recording has ended";
  if (disk_is_nearly_full(target->trace_fd)) return "the disk is nearly full";
  ssize_t written = write(target->trace_fd, chunk, bytes);
  return written == (ssize_t)bytes ? NULL : g_strerror(written < 0 ? errno : ENOSPC);
}

static bool append(void *context, const void *chunk, size_t bytes) {
  Appender *appender = context;
  appender->trouble = append_chunk(appender->target, chunk, bytes);
  return !appender->trouble;
}

/* Suspended by Ctrl-Z in the middle, this command would keep the process stopped. */
static ScanOutcome scan_with_signals_blocked(Scanner *scanner, Appender *appender) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  ScanRequest request = {.pid = appender->target->pid,
                         .trigger = SCAN_BY_COMMAND,
                         .may_trace = ptrace_is_survivable(),
                         .head = appender->target->head,
                         .buffer_of = read_buffer,
                         .compressor = appender->compressor,
                         .sink = append,
                         .context = appender};
  ScanOutcome outcome = scanner_run(scanner, &request);
  sigprocmask(SIG_SETMASK, &before, NULL);
  return outcome;
}

static const char *explain(const ScanOutcome *outcome, const Appender *appender) {
  if (outcome->status == SCAN_SINK_FAILED && appender->trouble) return appender->trouble;
  if (outcome->error == EACCES || outcome->error == EPERM)
    return "not allowed to read its memory. Try again as root, or with CAP_SYS_PTRACE";
  if (outcome->error == ESRCH || outcome->error == ENOENT) return "it has ended";
  return g_strerror(outcome->error ? outcome->error : ENOMEM);
}

bool snapshot_take(const Target *target, ScanOutcome *outcome, GError **error) {
  g_autofree Appender *appender = g_new0(Appender, 1);
  appender->target = target;
  LZ4F_createCompressionContext(&appender->compressor, LZ4F_VERSION);
  Scanner *scanner = appender->compressor ? scanner_create() : NULL;
  *outcome = (ScanOutcome){.status = SCAN_UNREADABLE, .error = ENOMEM};
  if (scanner) {
    *outcome = scan_with_signals_blocked(scanner, appender);
    scanner_destroy(scanner);
  }
  LZ4F_freeCompressionContext(appender->compressor);
  return outcome->status == SCAN_DONE ||
         fail(error, "cannot scan process %d: %s", target->pid, explain(outcome, appender));
}
