/* The keeper holds a recording to --keep while it is written, and no program can tell. */
#include "harness/harness.h"

#include "common/file/quota.h"
#include "keeper/jobs.h"
#include "keeper/writers.h"
#include "read/listing.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <unistd.h>

#define KEEP "3M"
#define FOLDED RECORDING "/heapledger.folded"
#define AWAIT(condition)                                                                           \
  for (int tries = 0; !(condition); tries++, g_usleep(10000))                                      \
  cr_assert_lt(tries, 6000, "never so: " #condition)

enum { KEEP_BYTES = 3 << 20, ROUND_BLOCKS = 50000, ROUNDS = 20 };

static bool has_keeper(void) {
  int directory = open(RECORDING, O_RDONLY | O_CLOEXEC);
  bool is_claimed = flock(directory, LOCK_SH | LOCK_NB) != 0;
  close(directory);
  return is_claimed;
}

/* It waits for the keeper after each, so that a busy machine fails no test. */
static void serve(Child *service, int rounds) {
  while (rounds--) {
    child_send(service, "\n");
    child_await(service, "ready");
    AWAIT(listing_disk_bytes(RECORDING) < fold_threshold(KEEP_BYTES));
  }
}

static void assert_exact(const char *recording, int rounds) {
  json_t *summary = REPORT("summary", recording);
  json_t *counts = json_at(REPORT("top", recording, "--by", "count"), "sites");
  cr_assert_gt(integer_at(summary, "processes.0.detail_from_ns"), 0);
  cr_assert_eq(integer_at(summary, "processes.0.unmatched_frees"), 0);
  cr_assert_str_empty(warnings_of(summary));
  cr_assert_eq(sum_matching(counts, "churn", "blocks"), (int64_t)rounds * ROUND_BLOCKS);
  cr_assert_eq(sum_matching(live_sites(recording), "remember", "bytes"), rounds * 1000);
  cr_assert_eq(sum_matching(json_at(REPORT("top", recording), "sites"), "catalogue", "bytes"),
               4000000);
}

static Child *start_service(void) {
  Child *service = child_start(RECORD_ARGS("--keep", KEEP, "--", program("keeper/service")));
  child_await(service, "ready");
  return service;
}

Test(keeper, folds_within_the_bound_and_leaves_with_the_program) {
  Child *service = start_service();
  serve(service, ROUNDS);
  assert_exact(RECORDING, ROUNDS);
  cr_assert_gt(count_files(RECORDING "/*+*.lz4"), 0);
  assert_ok(child_finish(service));
  assert_ok(RUN("cp", "-r", RECORDING, "copy"));
  assert_exact("copy", ROUNDS);
  cr_assert_eq(integer_at(REPORT("leaks", "copy"), "totals.lost.bytes"), 777);
  AWAIT(!has_keeper());
  assert_contains(assert_status(RECORD("--", "true"), 125).err, "earlier recording");
}

Test(keeper, the_last_snapshot_outlives_its_events) {
  require_snapshots();
  Child *service = start_service();
  for (int i = 0; i < 2; i++) {
    serve(service, ROUNDS / 4);
    assert_ok(HEAPLEDGER("snapshot", formatted("%d", child_pid(service))));
  }
  serve(service, ROUNDS);
  kill(child_pid(service), SIGKILL);
  child_finish(service);
  assert_exact(RECORDING, ROUNDS / 4 * 2 + ROUNDS);
  cr_assert_eq(integer_at(REPORT("leaks", RECORDING, "--at", "snapshot:2"), "totals.lost.bytes"),
               777);
  assert_contains(assert_status(HEAPLEDGER("leaks", RECORDING, "--at", "snapshot:1"), 2).err,
                  "folded");
}

Test(keeper, follows_a_bare_preload_and_is_the_only_one) {
  Child *service = child_start(PRELOAD_ARGS(program("keeper/service")));
  child_await(service, "ready");
  Child *keeper =
      child_start(ARGS(HEAPLEDGER_PATH, "index", "--follow", "--keep", KEEP, RECORDING));
  serve(service, ROUNDS);
  assert_contains(assert_status(HEAPLEDGER("index", "--follow", RECORDING), 2).err, "has a keeper");
  assert_ok(child_finish(service));
  assert_ok(child_finish(keeper));
  assert_exact(RECORDING, ROUNDS);
}

Test(keeper, recording_goes_on_when_it_is_killed) {
  Child *service = child_start(PRELOAD_ARGS(program("keeper/service")));
  child_await(service, "ready");
  Child *keeper =
      child_start(ARGS(HEAPLEDGER_PATH, "index", "--follow", "--keep", KEEP, RECORDING));
  serve(service, ROUNDS / 2);
  kill(child_pid(keeper), SIGKILL);
  child_finish(keeper);
  for (int i = 0; i < ROUNDS; i++) child_send(service, "\n");
  assert_ok(child_finish(service));
  cr_assert_gt(listing_disk_bytes(RECORDING), KEEP_BYTES);
  assert_exact(RECORDING, ROUNDS / 2 + ROUNDS);
  cr_assert_leq(integer_at(REPORT("index", RECORDING, "--keep", KEEP), "recording_bytes"),
                KEEP_BYTES);
  assert_exact(RECORDING, ROUNDS / 2 + ROUNDS);
}

Test(keeper, makes_room_for_what_others_add_while_the_program_rests) {
  Child *service = start_service();
  while (listing_disk_bytes(RECORDING) < KEEP_BYTES / 2) serve(service, 1);
  assert_ok(RUN("sh", "-c", "head -c 800000 /dev/urandom >" RECORDING "/notes"));
  AWAIT(listing_disk_bytes(RECORDING) < fold_threshold(KEEP_BYTES));
  assert_ok(child_finish(service));
}

/* Once its usual patience is over, it keeps looking whether anyone still writes. */
Test(keeper, is_awaited_while_it_leaves) {
  enum { LOOKS = 20 };
  assert_ok(PRELOAD(program("keeper/service")));
  int directory = open(RECORDING, O_RDONLY | O_CLOEXEC);
  cr_assert_eq(flock(directory, LOCK_EX), 0);
  Child *shrinker = child_start(ARGS(HEAPLEDGER_PATH, "index", "--keep", KEEP, RECORDING));
  int openings = inotify_init1(IN_NONBLOCK), looks = 0;
  cr_assert_geq(inotify_add_watch(openings, RECORDING, IN_OPEN), 0);
  char events[4096];
  AWAIT((looks += read(openings, events, sizeof events) > 0) == LOOKS);
  close(directory);
  assert_ok(child_finish(shrinker));
}

Test(keeper, nothing_is_folded_by_default) {
  Child *service = child_start(RECORD_ARGS("--", program("keeper/service")));
  for (int i = 0; i < ROUNDS; i++) child_send(service, "\n");
  AWAIT(count_files(RECORDING "/heapledger.index"));
  assert_ok(child_finish(service));
  cr_assert_eq(count_files(FOLDED), 0);
  cr_assert_eq(integer_at(REPORT("summary", RECORDING), "processes.0.detail_from_ns"), 0);
}

/* `how` is for keeper/renumbers. */
static void renumber_among_new_segments(const char *how) {
  Child *child = child_start(PRELOAD_ARGS(program("keeper/renumbers"), how));
  child_await(child, "ready");
  DiskQuota *quota = quota_map(open(RECORDING, O_RDONLY | O_CLOEXEC), 0);
  cr_assert_not_null(quota);
  for (; writers_exist_in(RECORDING); g_usleep(1000)) quota->turn++;
  assert_ok(child_finish(child));
}

Test(keeper, a_new_segment_spares_the_programs_descriptors) {
  renumber_among_new_segments(NULL);
  cr_assert(is_complete(REPORT("summary", RECORDING)));
}

Test(keeper, a_new_segment_spares_those_of_calls_by_number) {
  renumber_among_new_segments("syscall");
  cr_assert(is_complete(REPORT("summary", RECORDING)));
}

Test(keeper, a_new_segment_is_never_the_programs_file) { renumber_among_new_segments("raw"); }

Test(keeper, no_new_segment_is_begun_if_the_programs_filter_punishes_that) {
  Child *child = child_start(PRELOAD_ARGS(program("keeper/filtered")));
  child_await(child, "ready");
  DiskQuota *quota = quota_map(open(RECORDING, O_RDONLY | O_CLOEXEC), 0);
  cr_assert_not_null(quota);
  quota->turn++;
  assert_ok(child_finish(child));
  cr_assert(is_complete(REPORT("summary", RECORDING)));
}

static void assert_unseen(Arguments launcher) {
  Child *reaper = child_start(joined(launcher, RECORD_ARGS("--", program("keeper/reaper"))));
  child_await(reaper, "ready");
  AWAIT(has_keeper());
  child_send(reaper, "\n");
  child_await(reaper, "ready");
  cr_assert(has_keeper());
  assert_ok(child_finish(reaper));
  AWAIT(!has_keeper());
}

Test(keeper, is_unseen) { assert_unseen(ARGS("env")); }

Test(keeper, is_unseen_by_a_subreaper) { assert_unseen(ARGS(program("keeper/reaper"))); }

Test(keeper, refuses_a_size_that_it_cannot_keep_to) {
  assert_contains(assert_status(RECORD("--keep", "10k", "--", "true"), 125).err, "--keep");
  assert_contains(assert_status(HEAPLEDGER("index", "--keep", "most", "."), 2).err, "--keep");
}

Test(keeper, a_restart_may_ask_for_more) {
  Arguments command = ARGS("sh", "-c", "seq 20 | tr -dc '\\n' | \"$@\"", "sh");
  assert_contains(
      run_command(joined(command, PRELOAD_ARGS("HEAPLEDGER_KEEP=1M", program("keeper/service"))))
          .err,
      "--keep");
  cr_assert_str_empty(
      run_command(joined(command, PRELOAD_ARGS("HEAPLEDGER_KEEP=all", program("keeper/service"))))
          .err);
}
