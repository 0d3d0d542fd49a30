/* When the recording cannot be written, the program goes on unharmed, there is one warning, and
 * what was written is readable and marked incomplete. */
#include "harness/harness.h"

#include <signal.h>
#include <unistd.h>

#define MANY_ROUNDS "1500000"

enum { RECORD_FAILED = 125 };

static void assert_unharmed(Outcome outcome) {
  assert_contains(assert_ok(outcome).out, "finished, errno 0\n");
}

static void assert_one_warning(Outcome outcome) {
  cr_assert(g_regex_match_simple("\\Aheapledger[^\n]*\n\\z", outcome.err, 0, 0),
            "not one line of ours: %s", outcome.err);
}

static void assert_start_was_kept(const char *recording, const char *cause) {
  json_t *summary = REPORT("summary", recording);
  cr_assert_not(is_complete(summary));
  assert_contains(warnings_of(summary), cause);
  cr_assert_eq(sum_of(json_at(summary, "processes"), "unmatched_frees"), 0);
  cr_assert_eq(sum_matching(live_sites(recording), "at_start<main", "bytes"), 111);
}

/* Runs a script in which RECORDING is a file system of that size, and copies it to "copy". */
static Outcome on_small_disk(const char *size, const char *script) {
  const char *mount = formatted(
      "mkdir -p " RECORDING " && mount -t tmpfs -o size=%s,mode=700 none " RECORDING, size);
  require_command("unshare");
  if (RUN("unshare", "-rm", "sh", "-c", mount).status != 0)
    cr_skip_test("this machine allows no tmpfs in a user namespace");
  const char *whole = formatted("%s && %s && cp -r " RECORDING " copy", mount, script);
  return run_command(joined(ARGS("unshare", "-rm", "sh", "-c", whole, "sh"),
                            PRELOAD_ARGS(program("subjects/server"), MANY_ROUNDS)));
}

Test(storage, with_no_keeper_it_stops_at_a_quarter_of_the_disk) {
  Outcome outcome = on_small_disk("3m", "\"$@\" && head -c 2000000 /dev/zero >" RECORDING "/own");
  assert_unharmed(outcome);
  assert_one_warning(outcome);
  assert_start_was_kept("copy", "--keep");
}

Test(storage, recording_stops_before_the_disk_is_full) {
  g_setenv("HEAPLEDGER_KEEP", "all", true);
  Outcome outcome = on_small_disk("3m", "\"$@\" && head -c 65536 /dev/zero >" RECORDING "/own");
  assert_unharmed(outcome);
  assert_one_warning(outcome);
  assert_start_was_kept("copy", "disk");
}

/* The filler leaves ever more room, so the fold fails at one write after another. */
Test(storage, a_fold_on_a_full_disk_is_taken_back_and_can_be_tried_again) {
  g_setenv("HEAPLEDGER_KEEP", "all", true);
  g_setenv("COMMAND", HEAPLEDGER_PATH, true);
  Outcome outcome = on_small_disk(
      "64m", "\"$@\" && cp -r " RECORDING " whole && { cat /dev/zero >" RECORDING "/own; true; } &&"
             "until \"$COMMAND\" index --keep 1M " RECORDING "; do"
             "  ls " RECORDING " | grep '[.]new$' && exit 1; truncate -s -4k " RECORDING "/own &&"
             "  [ $((tries += 1)) -lt 100 ] || exit 1; done && rm " RECORDING "/own");
  assert_unharmed(outcome);
  assert_contains(outcome.err, "cannot fold '" RECORDING "': No space left on device");
  json_t *folded = REPORT("summary", "copy"), *whole = REPORT("summary", "whole");
  cr_assert(is_complete(folded));
  cr_assert_gt(integer_at(folded, "processes.0.detail_from_ns"), 0);
  for (Arguments key = ARGS("allocations", "allocated_bytes", "peak_bytes", "live_bytes"); *key;
       key++)
    cr_assert_eq(sum_of(json_at(folded, "processes"), *key),
                 sum_of(json_at(whole, "processes"), *key));
}

Test(storage, disk_is_full_from_the_start) {
  Outcome outcome = on_small_disk("64k", "head -c 65536 /dev/zero >" RECORDING "/own && \"$@\"");
  assert_unharmed(outcome);
  assert_one_warning(outcome);
}

Test(storage, someone_else_fills_the_disk) {
  Outcome outcome = on_small_disk(
      "64m", "mkfifo in out && { \"$@\" <in >out & exec 3>in 4<out; read -r line <&4; "
             "cat /dev/zero >" RECORDING "/other 2>/dev/null; echo >&3; cat <&4; wait $!; } && "
             "rm " RECORDING "/other");
  assert_unharmed(outcome);
  assert_one_warning(outcome);
  assert_start_was_kept("copy", "");
}

Test(storage, max_size_caps_the_recording) {
  assert_unharmed(RECORD("--max-size", "1MiB", "--", program("subjects/server"), MANY_ROUNDS));
  size_t size = 0;
  read_file(files_matching(RECORDING "/*.lz4")[0], &size);
  cr_assert(size > 512 * 1024 && size <= 1024 * 1024, "the trace has %zu bytes", size);
  assert_start_was_kept(RECORDING, "max-size");
}

Test(storage, directory_cannot_be_made) {
  write_file(RECORDING, "a file is in the way");
  Outcome outcome = PRELOAD(program("subjects/server"));
  assert_unharmed(outcome);
  assert_one_warning(outcome);
  assert_contains(assert_status(RECORD("--", "true"), RECORD_FAILED).err, RECORDING);
  cr_assert_str_eq(read_file(RECORDING, NULL), "a file is in the way");
}

Test(storage, directory_is_read_only) {
  if (geteuid() == 0) cr_skip_test("root can write anywhere");
  assert_ok(RUN("mkdir", "-m", "500", RECORDING));
  Outcome outcome = PRELOAD(program("subjects/server"));
  assert_unharmed(outcome);
  assert_one_warning(outcome);
  assert_contains(assert_status(RECORD("--", "true"), RECORD_FAILED).err, "ermission denied");
}

Test(storage, directory_is_deleted_midway) {
  Child *server = child_start(PRELOAD_ARGS(program("subjects/server"), "100000"));
  child_await(server, "ready");
  assert_ok(RUN("rm", "-r", RECORDING));
  Outcome outcome = child_finish(server);
  assert_unharmed(outcome);
  assert_one_warning(outcome);
}

Test(storage, files_are_emptied_midway) {
  Child *server = child_start(PRELOAD_ARGS(program("subjects/server"), "100000"));
  child_await(server, "ready");
  assert_ok(RUN("sh", "-c", "truncate -s 0 " RECORDING "/*"));
  Outcome outcome = child_finish(server);
  assert_unharmed(outcome);
  assert_one_warning(outcome);
  assert_contains(outcome.err, "emptied");
  cr_assert_neq(HEAPLEDGER("check", "--max-allocations", "1000000000", RECORDING).status, 0);
}

/* A container's program has the same pid each time, and `rm` given a pattern leaves hidden files.
 */
Test(storage, buffers_of_a_deleted_trace_are_replaced) {
  static const char plant[] =
      "mkdir " RECORDING " && echo old >" RECORDING "/.$$.1.buffers && exec \"$@\"";
  Child *server =
      child_start(joined(ARGS("sh", "-c", plant, "sh"), PRELOAD_ARGS(program("subjects/server"))));
  kill((pid_t)child_await(server, "ready"), SIGKILL);
  child_finish(server);
  cr_assert(is_complete(REPORT("summary", RECORDING)));
}

Test(storage, no_shared_mappings) {
  assert_unharmed(run_command(joined(ARGS(program("subjects/no_shared_mappings")),
                                     PRELOAD_ARGS(program("subjects/server"), "100000"))));
  cr_assert(is_complete(REPORT("summary", RECORDING)));
  cr_assert_eq(sum_matching(live_sites(RECORDING), "at_end<main", "bytes"), 333);
}

Test(storage, no_shared_mappings_and_killed) {
  Child *server = child_start(joined(ARGS(program("subjects/no_shared_mappings")),
                                     PRELOAD_ARGS(program("subjects/server"), "100000")));
  kill((pid_t)child_await(server, "ready"), SIGKILL);
  child_finish(server);
  cr_assert_not(is_complete(REPORT("summary", RECORDING)));
}
