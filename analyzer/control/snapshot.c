#include "control/snapshot.h"

#include "base/error.h"
#include "control/mapped_malloc.h"
#include "control/tracer.h"
#include "control/twin.h"
#include "read/scan_claim.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The recorder's last writes, and the program's own, must still fit. */
enum { DISK_RESERVE_BYTES = 8 << 20, TROUBLE_BYTES = 128 };
enum { RETRY_US = 20 * 1000, MOST_TRIES = 30000 };

typedef struct {
  const Target *target;
  int fd;
  size_t chunks;
  const char *trouble; /* Why the sink failed. */
  Buffer buffer;       /* Only its head is read. */
} Appender;

static const Buffer *read_buffer(void *context, uint32_t stream) {
  Appender *appender = context;
  ssize_t got = pread(appender->target->buffers_fd, &appender->buffer, BUFFER_HEAD_BYTES,
                      (off_t)buffer_file_offset(stream));
  return got == BUFFER_HEAD_BYTES ? &appender->buffer : NULL;
}

static bool disk_is_nearly_full(int fd) {
  struct statvfs disk;
  return fstatvfs(fd, &disk) == 0 && disk.f_blocks &&
         disk.f_bavail * disk.f_frsize < DISK_RESERVE_BYTES;
}

static bool has_ended(const Target *target) { return target->head->state != RECORDER_RECORDING; }

/* Returns why it failed, or NULL. One write keeps the chunk whole beside the recorder's. */
static const char *append_chunk(Appender *appender, const void *chunk, size_t bytes) {
  const Target *target = appender->target;
  if (has_ended(target)) return "it is exiting, or executing another program";
  if (!appender->chunks++ && !target_is_current(target))
    return "it has ended, or executed another program";
  if (disk_is_nearly_full(appender->fd)) return "the disk is nearly full";
  ssize_t written = write(appender->fd, chunk, bytes);
  return written == (ssize_t)bytes ? NULL : g_strerror(written < 0 ? errno : ENOSPC);
}

static bool append(void *context, const void *chunk, size_t bytes) {
  Appender *appender = context;
  appender->trouble = append_chunk(appender, chunk, bytes);
  return !appender->trouble;
}

static const char *explain_errno(int error) {
  if (error == EACCES || error == EPERM)
    return "not allowed to read its memory. Try again as root, or with CAP_SYS_PTRACE";
  if (error == ESRCH || error == ENOENT) return "it has ended, or executed another program";
  return g_strerror(error ? error : ENOMEM);
}

typedef struct {
  const Target *target;
  bool offers_twin;
} Attempt;

static bool is_pointless(const void *attempt) {
  return has_ended(((const Attempt *)attempt)->target);
}

typedef struct {
  ScanOutcome outcome;
  char trouble[TROUBLE_BYTES];
} Result;

/* Hooks tell which threads are inside the allocator, but calls may bypass them here. */
static GlibcPlace find_glibc(const Target *target) {
  uint32_t needed = PROCESS_ALREADY_RUNNING | PROCESS_GLIBC_MALLOC;
  if ((target->head->process_flags & needed) != needed) return (GlibcPlace){0};
  g_autofree char *thread = target_living_thread(target->pid, NULL);
  g_autoptr(GPtrArray) modules = thread ? mapped_modules_find(thread) : NULL;
  return modules ? mapped_malloc_find(modules).glibc : (GlibcPlace){0};
}

/* The tracer exits after this, which frees everything. */
static void scan_in_tracer(const void *context, void *memory) {
  const Attempt *attempt = context;
  const Target *target = attempt->target;
  Result *result = memory;
  if (!scan_claim_take(target->trace_fd, STREAM_FIRST_SCAN + target->head->scans)) {
    result->outcome.status = SCAN_TAKEN;
    return;
  }
  TwinMaker twins = twin_maker_new(target->pid);
  Appender appender = {target, .fd = target_open_newest_segment(target)};
  ScanRequest request = {.pid = target->pid,
                         .trigger = target->is_detaching ? SCAN_AT_DETACH : SCAN_BY_COMMAND,
                         .may_trace = ptrace_is_survivable(),
                         .head = target->head,
                         .earlier_events = target->cut,
                         .glibc = find_glibc(target),
                         .buffer_of = read_buffer,
                         .twins = attempt->offers_twin ? &twins : NULL,
                         .sink = append,
                         .context = &appender};
  LZ4F_createCompressionContext(&request.compressor, LZ4F_VERSION);
  Scanner *scanner = request.compressor ? scanner_create() : NULL;
  result->outcome =
      scanner ? scanner_run(scanner, &request) : (ScanOutcome){.status = SCAN_UNREADABLE};
  uint64_t reaping_ns = twin_maker_finish(&twins);
  result->outcome.pause_ns += reaping_ns;
  result->outcome.nanoseconds += reaping_ns;
  g_strlcpy(result->trouble, appender.trouble ?: explain_errno(result->outcome.error),
            TROUBLE_BYTES);
}

/* Returns why there is no scan, or NULL. */
static const char *scan_in_turn(const Target *target, Result *result) {
  Attempt attempt = {target, .offers_twin = true};
  TracerJob job = {scan_in_tracer, is_pointless, &attempt, result, sizeof *result};
  for (int tries = 0; tries < MOST_TRIES; tries++) {
    int cause = tracer_run(&job);
    if (cause == ECANCELED) return has_ended(target) ? explain_errno(ESRCH) : "the scan was killed";
    if (cause) return g_strerror(cause);
    ScanStatus status = result->outcome.status;
    if (!attempt.offers_twin) result->outcome.twin = TWIN_GIVEN_UP;
    if (status == SCAN_DONE) return NULL;
    if (status != SCAN_TAKEN && status != SCAN_TWIN_LOST) return result->trouble;
    attempt.offers_twin &= status != SCAN_TWIN_LOST;
    /* With no recorder, the tracer counted the stream that it took in its own copy of the head. */
    if (status == SCAN_TWIN_LOST && target->buffers_fd < 0) target->head->scans++;
    g_usleep(RETRY_US);
  }
  return "another scan has kept it paused for ten minutes";
}

bool snapshot_take(const Target *target, ScanOutcome *outcome, GError **error) {
  Result result = {0};
  const char *trouble = scan_in_turn(target, &result);
  *outcome = result.outcome;
  return !trouble || fail(error, "cannot scan process %d: %s", target->pid, trouble);
}

bool snapshot_refuse(int pid, int cause, GError **error) {
  return fail(error, "cannot scan process %d: %s", pid, explain_errno(cause));
}
