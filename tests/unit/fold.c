/* No answer depends on whether events were folded, or where: it is the same, or says why not. */
#include "harness/harness.h"

#include "base/files.h"
#include "common/file/quota.h"
#include "index/fold.h"
#include "keeper/jobs.h"
#include "keeper/plan.h"
#include "keeper/release.h"
#include "read/listing.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define WHOLE "whole"

/* These must be the same. */
static const char *const exact[] = {"summary",
                                    "top --by temporary",
                                    "top --by bytes --function parse",
                                    "top --by live --thread writer",
                                    "top --by live --min-size 1000",
                                    "top --heap mmap",
                                    "top --heap nodes --by count",
                                    "categories",
                                    "leaks",
                                    "growth",
                                    "graph --retainers",
                                    "fragmentation --at end",
                                    "graph --at end"};

/* These may speak of the fold instead. */
static const char *const detailed[] = {
    "top --thread writer",     "top --function render",  "top --by live --at event:30000",
    "top --by live --at tick", "top --by count --sizes", "top --by count --heap all",
    "leaks --at snapshot:1",   "fragmentation",          "graph",
    "growth --thread reader"};

/* In a directory of its own, so that both recordings have one name. */
static Outcome ask(const char *place, const char *question) {
  g_auto(GStrv) words = g_strsplit(question, " ", 0);
  Outcome outcome =
      run_command(joined(joined(ARGS("env", "-C", place, HEAPLEDGER_PATH), (Arguments)words),
                         ARGS(RECORDING, "--json")));
  cr_assert(outcome.status == 0 || outcome.status == 2, "%s: %s", question, outcome.err);
  g_autoptr(GRegex) detail = g_regex_new("\"detail_from_ns\": ?[0-9]+", 0, 0, NULL);
  outcome.out = until_test_ends(g_regex_replace_literal(detail, outcome.out, -1, 0, "", 0, NULL));
  return outcome;
}

static void assert_same(const char *question, const char *found, const char *expected) {
  enum { CONTEXT = 300 };
  size_t same = 0;
  while (found[same] && found[same] == expected[same]) same++;
  size_t from = same - MIN(same, CONTEXT);
  cr_assert(found[same] == expected[same], "%s: ...%.600s\nis not\n...%.600s", question,
            found + from, expected + from);
}

static void assert_agrees(const char *question, bool may_decline) {
  Outcome folded = ask(".", question);
  if (may_decline && strstr(folded.err, "folded away")) {
    cr_assert(folded.status == 0 || !*folded.out, "%s: a refusal with an answer", question);
    return;
  }
  Outcome whole = ask(WHOLE, question);
  assert_same(question, folded.err, whole.err);
  assert_same(question, folded.out, whole.out);
}

static void assert_all_agree(void) {
  for (size_t i = 0; i < G_N_ELEMENTS(exact); i++) assert_agrees(exact[i], false);
  for (size_t i = 0; i < G_N_ELEMENTS(detailed); i++) assert_agrees(detailed[i], true);
  assert_ok(HEAPLEDGER("html", RECORDING, "-o", "page"));
  for (Arguments format = ARGS("perfetto", "pprof", "massif", "folded", "sqlite"); *format;
       format++)
    assert_ok(HEAPLEDGER("export", RECORDING, "--format", *format, "-o", *format));
}

static void keep_whole_copy(void) {
  assert_ok(RUN("sh", "-c",
                "rm -rf " WHOLE " && mkdir " WHOLE " && cp -r " RECORDING " " WHOLE
                " && rm -f " WHOLE "/*/heapledger.*"));
}

static void fold(uint64_t bytes, bool is_live, bool (*may_forget_scan)(const ProcessState *)) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Analysis) analysis = index_open(ARGS(RECORDING), NULL, &error);
  cr_assert(analysis, "%s", error ? error->message : "");
  g_autofree FoldTarget *targets = plan_fold(analysis, bytes, is_live);
  bool is_done =
      !targets || index_fold(analysis, &(FoldOrder){targets, may_forget_scan, false}, &error);
  cr_assert(is_done || (is_live && !error), "%s", error ? error->message : "");
}

static void release(void) {
  g_autoptr(Folded) folded = NULL;
  cr_assert(folded_open(RECORDING, &folded, NULL) && folded);
  release_folded_files(folded);
}

static void record_a_life(unsigned seed, const char *steps) {
  assert_ok(RUN("rm", "-rf", RECORDING));
  assert_ok(PRELOAD(program("subjects/random_life"), formatted("%u", seed), steps));
  keep_whole_copy();
}

Test(fold, a_finished_recording_in_steps) {
  record_a_life(7, "10");
  uint64_t bytes = listing_disk_bytes(RECORDING);
  for (int step = 0; step < 3; step++) {
    fold(step < 2 ? bytes / 3 : UINT64_MAX, false, NULL);
    release();
    if (step) assert_all_agree();
  }
  cr_assert_eq(count_files(RECORDING "/*.lz4"), 0);
}

/* Nothing is released until the end, so that the traces still make a whole recording. */
static void fold_while_it_runs(unsigned seed, bool is_busy, bool is_killed) {
  enum { STEPS = 10 };
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  assert_ok(RUN("rm", "-rf", RECORDING));
  Child *life = child_start(PRELOAD_ARGS(program("subjects/random_life"), formatted("%u", seed),
                                         formatted("%d", STEPS), is_busy ? "busy" : NULL));
  for (int step = 0; step < STEPS; step++) {
    child_await(life, "ready");
    if (g_rand_boolean(random)) ask(".", "summary");
    if (g_rand_int_range(random, 0, 3)) fold(g_rand_int_range(random, 1, 300000), true, NULL);
    if (is_killed && step == STEPS - 1)
      kill(-child_pid(life), SIGKILL);
    else
      child_send(life, "\n");
  }
  child_finish(life);
  keep_whole_copy();
  if (is_killed) fold(UINT64_MAX, false, NULL);
  release();
  assert_all_agree();
}

Test(fold, a_running_process) {
  const char *more = g_getenv("SEEDS");
  for (unsigned seed = 1; seed <= (more ? g_ascii_strtoull(more, NULL, 10) : 1); seed++) {
    fold_while_it_runs(seed, false, false);
    fold_while_it_runs(seed + 100, true, true);
  }
}

Test(fold, python_frames_and_objects) {
  require_command("/usr/bin/python3");
  assert_ok(PRELOAD("/usr/bin/python3", "-S", "-c", "kept = [str(i) * 9 for i in range(40000)]"));
  keep_whole_copy();
  fold(listing_disk_bytes(RECORDING) / 2, false, NULL);
  release();
  for (Arguments question = ARGS("summary", "top", "fragmentation --at end"); *question; question++)
    assert_agrees(*question, false);
}

/* The interpreter's own scan comes between that and the exit. */
Test(fold, keeps_the_last_snapshot_of_python) {
  require_command("/usr/bin/python3");
  require_snapshots();
  const char *script = "import sys; kept = [str(i) * 9 for i in range(9000)];"
                       "print('ready', flush=True); sys.stdin.read()";
  Child *python = child_start(PRELOAD_ARGS("/usr/bin/python3", "-S", "-c", script));
  child_await(python, "ready");
  assert_ok(HEAPLEDGER("snapshot", formatted("%d", child_pid(python))));
  assert_ok(child_finish(python));
  keep_whole_copy();
  fold(UINT64_MAX, false, NULL);
  release();
  for (Arguments question = ARGS("summary", "leaks", "leaks --at snapshot:1"); *question;
       question++)
    assert_agrees(*question, false);
}

static bool always(const ProcessState *state G_GNUC_UNUSED) { return true; }

Test(fold, a_forgotten_scan_is_no_all_clear) {
  assert_ok(PRELOAD(program("leaks/forked_child")));
  keep_whole_copy();
  fold(UINT64_MAX, false, always);
  release();
  assert_agrees("top --by live", false);
  cr_assert_str_eq(string_at(REPORT("leaks", RECORDING), "status"), "unknown");
  assert_ok(HEAPLEDGER("summary", RECORDING));
  assert_ok(HEAPLEDGER("fragmentation", RECORDING));
}

Test(fold, stops_at_the_fork_of_a_child_that_it_did_not_list) {
  Child *server = child_start(PRELOAD_ARGS(program("keeper/jobs")));
  for (int round = 0; round < 3; round++) {
    child_await(server, "ready");
    child_send(server, "\n");
  }
  child_await(server, "ready");
  const char *hide = "mkdir aside && mv $(ls " RECORDING "/*.lz4 | grep -v /$0[.]) aside";
  assert_ok(RUN("sh", "-c", hide, formatted("%d", child_pid(server))));
  g_autoptr(Analysis) analysis = index_open(ARGS(RECORDING), NULL, NULL);
  assert_ok(RUN("sh", "-c", "mv aside/* " RECORDING));
  g_autofree FoldTarget *targets = plan_fold(analysis, UINT64_MAX, true);
  cr_assert(targets && index_fold(analysis, &(FoldOrder){.targets = targets}, NULL));
  assert_ok(child_finish(server));
  cr_assert_str_empty(warnings_of(REPORT("summary", RECORDING)));
  cr_assert_eq(integer_at(REPORT("leaks", RECORDING), "totals.lost.bytes"), 777);
}

/* ---- Retired processes ----------------------------------------------------------------------- */

static int64_t sum_with_retired(json_t *summary, const char *key) {
  json_t *retired = json_object_get(summary, "retired");
  return sum_of(json_at(summary, "processes"), key) + (retired ? sum_of(retired, key) : 0);
}

static guint count_thread_ids(void) {
  g_autoptr(Analysis) analysis = index_open(ARGS(RECORDING), NULL, NULL);
  return analysis->threads->len;
}

/* The traces of whatever is folded next are still there. */
static void save_traces(void) {
  assert_ok(RUN("sh", "-c", "mkdir -p " WHOLE " && cp -al " RECORDING "/[0-9]*.lz4 " WHOLE " -f"));
}

static void assert_adds_up(json_t *summary, json_t *whole) {
  size_t kept = json_array_size(json_at(summary, "processes"));
  int64_t retired = sum_of(json_at(summary, "retired"), "processes");
  cr_assert_eq(kept + retired, json_array_size(json_at(whole, "processes")));
  for (Arguments key = ARGS("allocations", "allocated_bytes", "live_bytes"); *key; key++)
    cr_assert_eq(sum_with_retired(summary, *key), sum_with_retired(whole, *key), "%s", *key);
  cr_assert_eq(json_array_size(json_at(summary, "warnings")), 1, "%s", warnings_of(summary));
  assert_contains(warnings_of(summary), formatted("%d processes that ended", (int)retired));
  cr_assert(is_complete(summary));
}

Test(fold, ended_processes_take_bounded_room) {
  enum { ROUNDS = 10, MOST_KEPT = 300 }; /* Of 521. */
  Child *server = child_start(PRELOAD_ARGS(program("keeper/jobs")));
  for (int round = 0; round < ROUNDS; round++) {
    child_await(server, "ready");
    save_traces();
    quota_map(open(RECORDING, O_RDONLY | O_CLOEXEC), 0)->keep = 1;
    if (round) cr_assert(job_fold(RECORDING, 1, NULL));
    if (round % 3 == 2) ask(".", "summary");
    child_send(server, "\n");
  }
  const char *pid = formatted("%d", child_pid(server));
  assert_ok(child_finish(server));
  save_traces();
  json_t *whole = REPORT("summary", WHOLE);
  cr_assert_lt(count_thread_ids(), MOST_KEPT);
  for (int folds = 0; folds < 2; folds++) {
    json_t *summary = REPORT("summary", RECORDING);
    assert_adds_up(summary, whole);
    cr_assert_lt(json_array_size(json_at(summary, "processes")), MOST_KEPT);
    cr_assert_eq(integer_at(REPORT("leaks", RECORDING), "totals.lost.bytes"), 777);
    cr_assert(job_fold_finished(RECORDING, 1, NULL));
  }
  cr_assert_lt(json_array_size(json_at(REPORT("summary", RECORDING), "processes")), MOST_KEPT / 3);
  assert_contains(ask(".", "growth").out, "ended long ago");
  cr_assert_str_empty(warnings_of(REPORT("summary", RECORDING, "--pid", pid)));
}

/* ---- Whatever goes wrong --------------------------------------------------------------------- */

static int steps_left;

static void count_step(void) {
  if (!steps_left--) (void)raise(SIGKILL);
}

/* Returns the status of a child that folds what it can, after `prepare`. */
static int fold_in_child(void (*prepare)(void)) {
  int status = 0;
  pid_t child = fork();
  if (child == 0) {
    prepare();
    _exit(!job_fold_finished(RECORDING, 1, NULL));
  }
  cr_assert_eq(waitpid(child, &status, 0), child);
  return status;
}

static void prepare_kill(void) { files_set_gate(count_step); }

static void record_half_folded(void) {
  record_a_life(3, "4");
  fold(listing_disk_bytes(RECORDING) / 2, false, NULL);
  assert_ok(RUN("cp", "-r", RECORDING, "start"));
}

static void start_again(void) {
  assert_ok(RUN("sh", "-c", "rm -r " RECORDING " && cp -r start " RECORDING));
}

Test(fold, a_kill_at_any_step_loses_nothing) {
  record_half_folded();
  const char *expected = ask(WHOLE, "summary").out;
  bool has_unnamed_files = close(unnamed_file_create(AT_FDCWD, RECORDING)) == 0;
  int steps = 0;
  for (bool was_killed = true; was_killed; steps++) {
    start_again();
    steps_left = steps;
    was_killed = WIFSIGNALED(fold_in_child(prepare_kill));
    if (has_unnamed_files) cr_assert_eq(count_files(RECORDING "/*.new"), 0);
    assert_same("killed", ask(".", "summary").out, expected);
    cr_assert(job_fold_finished(RECORDING, 1, NULL));
    cr_assert_eq(count_files(RECORDING "/*.lz4") + count_files(RECORDING "/*.folded.new"), 0);
    if (steps % 4 == 0) assert_same("done again", ask(".", "summary").out, expected);
  }
  cr_assert_gt(steps, 10);
}

static rlim_t room;

static void prepare_full_disk(void) {
  (void)signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, room});
}

Test(fold, a_write_that_fails_loses_nothing) {
  record_half_folded();
  const char *expected = ask(WHOLE, "summary").out;
  int failures = 0;
  for (room = 100; fold_in_child(prepare_full_disk) != 0; room *= 4, failures++) {
    cr_assert_eq(count_files(RECORDING "/*.new"), 0);
    assert_same("full", ask(".", "summary").out, expected);
  }
  cr_assert_gt(failures, 2);
  assert_same("done", ask(".", "summary").out, expected);
}

Test(fold, a_kill_while_it_retires_loses_nothing) {
  assert_ok(run_command(
      joined(ARGS("sh", "-c", "printf 12 | \"$@\"", "sh"), PRELOAD_ARGS(program("keeper/jobs")))));
  int64_t expected = sum_with_retired(REPORT("summary", RECORDING), "allocations");
  fold(UINT64_MAX, false, NULL);
  release();
  assert_ok(RUN("cp", "-r", RECORDING, "start"));
  json_t *summary = NULL;
  for (int steps = 0, was_killed = true; was_killed; steps++) {
    start_again();
    steps_left = steps;
    was_killed = WIFSIGNALED(fold_in_child(prepare_kill));
    summary = REPORT("summary", RECORDING);
    cr_assert_eq(sum_with_retired(summary, "allocations"), expected);
    cr_assert(is_complete(summary), "%s", warnings_of(summary));
  }
  cr_assert_gt(sum_of(json_at(summary, "retired"), "processes"), 0);
  cr_assert_eq(count_files(RECORDING "/" ENDED_FILE_NAME), 0);
}

Test(fold, a_reader_keeps_its_generation) {
  record_a_life(3, "4");
  g_autoptr(Analysis) reader = index_open(ARGS(RECORDING), NULL, NULL);
  fold(UINT64_MAX, false, NULL);
  g_autoptr(Folded) folded = NULL;
  cr_assert(folded_open(RECORDING, &folded, NULL) && folded_has_earlier_readers(folded));
  index_update(reader, NULL);
  cr_assert_not(reader->incomplete);
  g_autoptr(Analysis) later = index_open(ARGS(RECORDING), NULL, NULL);
  g_clear_pointer(&reader, index_close);
  cr_assert_not(folded_has_earlier_readers(folded));
}

Test(fold, a_linked_copy_is_left_whole) {
  record_half_folded();
  assert_ok(RUN("sh", "-c", "mkdir linked && cp -al " RECORDING " linked"));
  cr_assert(job_fold_finished(RECORDING, 1, NULL));
  assert_same("linked", ask("linked", "summary").out, ask(WHOLE, "summary").out);
}

Test(fold, damage_is_never_silent) {
  record_a_life(3, "4");
  fold(UINT64_MAX, false, NULL);
  release();
  for (Arguments path = ARGS(RECORDING "/" FOLDED_FILE_NAME, RECORDING "/" ENDED_FILE_NAME); *path;
       path++) {
    size_t size = 0;
    char *bytes = read_file(*path, &size);
    for (size_t at = 20; at < size; at += size / 3) {
      bytes[at] ^= 1;
      write_bytes(*path, bytes, size);
      unlink(RECORDING "/heapledger.index");
      assert_contains(ask(".", "summary").err, "damaged");
      bytes[at] ^= 1;
    }
    write_bytes(*path, bytes, size);
  }
}
