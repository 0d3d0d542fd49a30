#include "keeper/keeper.h"

#include "base/error.h"
#include "common/file/quota.h"
#include "common/os/arithmetic.h"
#include "keeper/branches.h"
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
  LEAVING_PATIENCE_US = 60000 * MS, /* A busy machine leaves it little time to do that in. */

  /* The index is updated more rarely as the run goes on: what is left at its end stays a small
   * part of all, and so does the time spent on loading and saving. */
  MOST_PERIODS_PER_RUN = 64,
  LONGEST_PERIOD_US = 1000 * MS,
  FEWEST_PERIODS_PER_RUN = 8,
  OVERHEADS_PER_PERIOD = 3,
  RESTS_PER_FAILURE = 3,

  /* An update that gets no idle time for so long takes its turn with the program instead. */
  LONGEST_STARVING_US = 4000 * MS,
  MEASURE_US = 100 * MS,
  RESTS_PER_MEASURE = 32,
  /* Reports add to the directory too, and the recorders count a write before they make it. */
  MEASURES_PER_QUIET_ONE = 10,

  SEGMENTS_PER_KEEP = 16,
  LEAST_NEWS_BYTES = 32 << 10, /* A report reads fewer sooner than the index could be saved. */
};

typedef struct {
  KeeperOptions options;
  int directory;
  Writers writers;
  DiskQuota *quota, own_quota; /* The second stands in if the recorders could share none. */
  int64_t started, last_seen;
  bool has_seen_traces;

  Branches branches;
  Worker indexer;
  int64_t index_begun, index_due, measure_due, quiet_measure_due, fold_due;
  int64_t futile_since, futile_until; /* Zeros unless the last fold left too much. */
  uint64_t lag; /* What was written during the last fold, beyond the room that was left for it. */
  bool is_crowded; /* The program leaves no idle time. */
  /* The quota's count at the last of each. */
  uint64_t indexed_written, measured_written, turned_written, futile_written;
} Keeper;

/* Makes this process the directory's only keeper for as long as the returned descriptor is open.
 * It waits for one that is leaving. -1, with an error, if it cannot. */
static int keeper_claim(const char *directory, GError **error) {
  int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) {
    fail(error, "cannot read '%s': %s", directory, g_strerror(errno));
    return -1;
  }
  for (int waited = 0; waited < LEAVING_PATIENCE_US; waited += TICK_US) {
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return fd;
    if (waited >= CLAIM_PATIENCE_US && writers_exist_in(directory)) break;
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
  int64_t start = g_get_monotonic_time();
  keeper->measured_written = keeper->quota->written;
  keeper->quota->correction = (int64_t)(listing_disk_bytes(".") - keeper->measured_written);
  int64_t end = g_get_monotonic_time();
  int64_t rest = MAX(MEASURE_US, (end - start) * RESTS_PER_MEASURE);
  keeper->measure_due = end + rest;
  keeper->quiet_measure_due = end + rest * MEASURES_PER_QUIET_ONE;
}

static bool has_written(const Keeper *keeper, uint64_t since, uint64_t bytes) {
  return keeper->quota == &keeper->own_quota ||
         distance_between(keeper->quota->written, since) >= bytes;
}

static uint64_t segment_bytes(const Keeper *keeper) {
  return keeper->quota->keep / SEGMENTS_PER_KEEP;
}

/* The recorders depend on this, so it goes on during a fold. */
static void look_after_quota(Keeper *keeper) {
  branches_reconcile(&keeper->branches, keeper->quota);
  bool is_quiet = !has_written(keeper, keeper->measured_written, 1);
  if (g_get_monotonic_time() >= (is_quiet ? keeper->quiet_measure_due : keeper->measure_due))
    measure(keeper);
  if (!has_written(keeper, keeper->turned_written, segment_bytes(keeper))) return;
  keeper->turned_written = keeper->quota->written;
  keeper->quota->turn++;
}

/* ---- The index ------------------------------------------------------------------------------- */

/* Events take as long to replay after a rest as before it, so only the overhead earns one. */
static int64_t next_update_due(const Keeper *keeper, const Worker *last) {
  int64_t now = g_get_monotonic_time(), age = now - keeper->started;
  if (!last->succeeded)
    return now + MIN(age, MAX(LONGEST_PERIOD_US, RESTS_PER_FAILURE * last->cpu_us));
  return keeper->index_begun +
         MAX(MIN(age / MOST_PERIODS_PER_RUN, LONGEST_PERIOD_US),
             MIN(age / FEWEST_PERIODS_PER_RUN, OVERHEADS_PER_PERIOD * last->overhead_us));
}

static void await_indexer(Keeper *keeper) {
  if (worker_await(&keeper->indexer, TICK_US)) {
    measure(keeper);
    keeper->index_due = next_update_due(keeper, &keeper->indexer);
  } else if (!keeper->is_crowded &&
             g_get_monotonic_time() - keeper->index_begun > LONGEST_STARVING_US) {
    keeper->is_crowded = true;
    worker_dismiss(&keeper->indexer);
  }
}

static void keep_index_current(Keeper *keeper) {
  int64_t now = g_get_monotonic_time();
  if (keeper->indexer.pid) {
    await_indexer(keeper);
  } else if (now < keeper->index_due ||
             !has_written(keeper, keeper->indexed_written, LEAST_NEWS_BYTES)) {
    g_usleep(now < keeper->index_due ? MIN(keeper->index_due - now, TICK_US) : TICK_US);
  } else {
    /* An idle one could not even end in time for a fold. */
    bool is_urgent =
        keeper->is_crowded || quota_used(keeper->quota) > fold_threshold(keeper->quota->keep) / 2;
    keeper->indexed_written = keeper->quota->written;
    keeper->index_begun = now;
    keeper->indexer = worker_start(job_update_index, keeper->quota->keep, is_urgent);
  }
}

/* ---- Folding --------------------------------------------------------------------------------- */

static uint64_t aim_of(const Keeper *keeper) {
  return keeper->quota->keep - MIN(keeper->lag, keeper->quota->keep / 2);
}

static bool is_too_large(const Keeper *keeper) {
  return quota_used(keeper->quota) >= fold_threshold(aim_of(keeper));
}

static bool should_fold(const Keeper *keeper) {
  int64_t now = g_get_monotonic_time();
  return is_too_large(keeper) && now >= keeper->fold_due &&
         (now >= keeper->futile_until ||
          has_written(keeper, keeper->futile_written, segment_bytes(keeper)));
}

/* A fold only estimates how far to go, so another may help even if nothing more is written. That is
 * tried ever more rarely. */
static void note_futility(Keeper *keeper, bool was_futile) {
  int64_t now = g_get_monotonic_time();
  keeper->futile_since = was_futile ? keeper->futile_since ?: now : 0;
  keeper->futile_until = was_futile ? now + MAX(MEASURE_US, now - keeper->futile_since) : 0;
}

static void fold(Keeper *keeper) {
  uint64_t written = keeper->quota->written;
  worker_dismiss(&keeper->indexer);
  Worker worker = worker_start(job_fold, aim_of(keeper), true);
  while (!worker_await(&worker, TICK_US)) {
    look_after_quota(keeper);
    if (is_over(keeper)) worker_kill(&worker);
  }
  measure(keeper);
  keeper->futile_written = written;
  note_futility(keeper, worker.succeeded && is_too_large(keeper));
  uint64_t room = keeper->quota->keep - fold_threshold(keeper->quota->keep);
  uint64_t meanwhile = distance_between(keeper->quota->written, written);
  keeper->lag = MAX(meanwhile - MIN(meanwhile, room), keeper->lag / 2);
  keeper->fold_due =
      g_get_monotonic_time() + (worker.succeeded ? 0 : MAX(worker.cpu_us, MEASURE_US));
}

static void follow(Keeper *keeper) {
  while (!is_over(keeper)) {
    if (!is_recording(keeper)) {
      g_usleep(TICK_US);
      continue;
    }
    if (!keeper->quota) join_quota(keeper);
    look_after_quota(keeper);
    (should_fold(keeper) ? fold : keep_index_current)(keeper);
  }
  worker_dismiss(&keeper->indexer);
  branches_clear(&keeper->branches);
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

bool keeper_shrink(const char *directory, uint64_t keep, GError **error) {
  int claim = keeper_claim(directory, error);
  if (claim < 0) return false;
  bool is_done = job_fold_finished(directory, keep, error);
  DiskQuota *quota = is_done ? quota_map(claim, O_CREAT) : NULL;
  if (quota) {
    quota->keep = keep;
    munmap(quota, sizeof *quota);
  }
  close(claim);
  return is_done;
}
