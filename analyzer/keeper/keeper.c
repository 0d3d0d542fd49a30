#include "keeper/keeper.h"

#include "base/error.h"
#include "common/file/quota.h"
#include "keeper/worker.h"
#include "keeper/writers.h"
#include "read/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  MS = 1000,
  TICK_US = 20 * MS,
  /* With nothing recorded for so long, all has ended. A daemon's fork or an exec is quicker. */
  UNSEEN_PATIENCE_US = 300 * MS,
  PATIENCE_US = 1000 * MS,
  CLAIM_PATIENCE_US = 3000 * MS,

  /* The index is updated more rarely as the run goes on: what is left at its end stays a small
   * part of all, and so does the time spent on loading and saving. */
  RESTS_PER_RUN = 32,
  LONGEST_REST_US = 1000 * MS,
  CPU_RESTS_PER_RUN = 16,

  LEAST_NEWS_BYTES = 256 << 10, /* A report reads fewer sooner than the index could be saved. */
};

typedef struct {
  KeeperOptions options;
  int directory;
  Writers writers;
  DiskQuota *quota, own_quota; /* The second stands in if the recorders could share none. */
  int64_t started, last_seen;
  bool has_seen_traces;

  uint64_t indexed_written; /* The quota's, when the last update began. */
} Keeper;

int keeper_claim(const char *directory, GError **error) {
  int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) {
    fail(error, "cannot read '%s': %s", directory, g_strerror(errno));
    return -1;
  }
  for (int waited = 0; waited < CLAIM_PATIENCE_US; waited += TICK_US) {
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return fd;
    g_usleep(TICK_US);
  }
  close(fd);
  fail(error, "'%s' has a keeper already", directory);
  return -1;
}

/* ---- Looking --------------------------------------------------------------------------------- */

static bool holds_traces(void) {
  g_autoptr(GPtrArray) paths = listing_of(".", NULL);
  for (guint i = 0; paths && i < paths->len; i++)
    if (g_str_has_suffix(paths->pdata[i], TRACE_SUFFIX)) return true;
  return false;
}

/* One that a user starts may come before the program. */
static bool is_over(Keeper *keeper) {
  const KeeperOptions *options = &keeper->options;
  int64_t now = g_get_monotonic_time();
  struct stat status;
  if (fstat(keeper->directory, &status) != 0 || !status.st_nlink) return true;
  keeper->has_seen_traces = keeper->has_seen_traces || options->is_unseen || holds_traces();
  if (writers_remain(&keeper->writers) || !keeper->has_seen_traces ||
      (options->program && process_exists(options->program)))
    keeper->last_seen = now;
  return now - keeper->last_seen > (options->is_unseen ? UNSEEN_PATIENCE_US : PATIENCE_US);
}

static bool is_recording(const Keeper *keeper) { return keeper->writers.witness >= 0; }

static void join_quota(Keeper *keeper) {
  DiskQuota *quota = keeper->quota = quota_map(keeper->directory, 0) ?: &keeper->own_quota;
  if (quota == &keeper->own_quota) quota->keep = quota_share_of_disk(keeper->directory);
  if (keeper->options.keep) quota->keep = keeper->options.keep;
  quota_admit_keeper(quota);
}

/* Between two of these, the recorders' own count tells what the directory takes. */
static void measure(Keeper *keeper) {
  uint64_t written = keeper->quota->written;
  keeper->quota->correction = (int64_t)(listing_disk_bytes(".") - written);
}

/* ---- Working --------------------------------------------------------------------------------- */

static Worker update_index(Keeper *keeper) {
  keeper->indexed_written = keeper->quota->written;
  Worker worker = worker_start(job_update_index, keeper->quota->keep, false);
  while (!worker_await(&worker, TICK_US))
    if (is_over(keeper)) worker_kill(&worker);
  return worker;
}

static bool has_news(const Keeper *keeper) {
  return keeper->quota == &keeper->own_quota ||
         keeper->quota->written - keeper->indexed_written >= LEAST_NEWS_BYTES;
}

static int64_t rest_after(const Keeper *keeper, const Worker *worker) {
  int64_t age = g_get_monotonic_time() - keeper->started;
  if (!worker->succeeded) return MIN(age, LONGEST_REST_US);
  return MAX(MIN(age / RESTS_PER_RUN, LONGEST_REST_US),
             MIN(age / CPU_RESTS_PER_RUN, worker->cpu_us));
}

static void follow(Keeper *keeper) {
  for (int64_t due = 0; !is_over(keeper);) {
    if (is_recording(keeper) && !keeper->quota) join_quota(keeper);
    int64_t now = g_get_monotonic_time();
    if (!is_recording(keeper) || now < due || !has_news(keeper)) {
      g_usleep(now < due ? MIN(due - now, TICK_US) : TICK_US);
      continue;
    }
    Worker worker = update_index(keeper);
    measure(keeper);
    due = g_get_monotonic_time() + rest_after(keeper, &worker);
  }
}

/* It works inside the directory, so as not to mistake a later one of that name for it. */
bool keeper_follow(const char *directory, const KeeperOptions *options, GError **error) {
  Keeper keeper = {*options, keeper_claim(directory, error), .writers = NO_WRITERS};
  if (keeper.directory < 0) return false;
  int home = open(".", O_PATH | O_CLOEXEC);
  bool entered = fchdir(keeper.directory) == 0 ||
                 fail(error, "cannot enter '%s': %s", directory, g_strerror(errno));
  keeper.started = keeper.last_seen = g_get_monotonic_time();
  workers_prepare();
  if (entered) follow(&keeper);
  if (keeper.quota && keeper.quota != &keeper.own_quota) munmap(keeper.quota, sizeof(DiskQuota));
  writers_clear(&keeper.writers);
  (void)!fchdir(home);
  close(home);
  close(keeper.directory);
  return entered;
}
