/* The saved index is only a cache: no answer depends on it, or on the steps in which it was made.
 */
#include "harness/harness.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define INDEX RECORDING "/heapledger.index"

static const char *const questions[] = {
    "summary",
    "top --by temporary --heap all",
    "top --by bytes --function parse",
    "top --thread writer",
    "top --min-size 1000",
    "top --heap mmap",
    "top --by live --at event:30000",
    "categories",
    "leaks",
    "growth",
    "fragmentation",
    "graph",
};

static const char *answer(const char *question) {
  g_auto(GStrv) words = g_strsplit(question, " ", 0);
  Outcome outcome = run_command(
      joined(joined(ARGS(HEAPLEDGER_PATH), (Arguments)words), ARGS(RECORDING, "--json")));
  cr_assert(outcome.status == 0 || outcome.status == 2, "%s: %s", question, outcome.err);
  return formatted("%s%s", outcome.out, outcome.err);
}

static const char *all_answers(void) {
  const char *text = "";
  for (size_t i = 0; i < G_N_ELEMENTS(questions); i++)
    text = formatted("%s\n%s: %s", text, questions[i], answer(questions[i]));
  return text;
}

static void assert_same(const char *found, const char *expected) {
  enum { CONTEXT = 300 };
  size_t same = 0;
  while (found[same] && found[same] == expected[same]) same++;
  size_t from = same - MIN(same, CONTEXT);
  cr_assert(found[same] == expected[same], "...%.400s\nis not\n...%.400s", found + from,
            expected + from);
}

/* Leaves the index as it was. */
static void assert_as_if_built_at_once(void) {
  const char *extended = all_answers();
  cr_assert_eq(rename(INDEX, "extended"), 0);
  assert_same(extended, all_answers());
  cr_assert_eq(rename("extended", INDEX), 0);
}

static int64_t replayed_records(void) {
  return integer_at(REPORT("index", RECORDING), "replayed_records");
}

static void extend_in_random_steps(unsigned seed, bool is_busy) {
  enum { STEPS = 12 };
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  Child *life =
      child_start(RECORD_ARGS("--", program("subjects/random_life"), formatted("%u", seed),
                              formatted("%d", STEPS), is_busy ? "busy" : NULL));
  for (int step = 0; step < STEPS; step++) {
    child_await(life, "ready");
    for (int asked = g_rand_int_range(random, step == 0, 3); asked > 0; asked--)
      answer(questions[g_rand_int_range(random, 0, G_N_ELEMENTS(questions))]);
    if (!is_busy && step == STEPS / 2) assert_as_if_built_at_once();
    child_send(life, "\n");
  }
  assert_ok(child_finish(life));
  assert_as_if_built_at_once();
  assert_ok(RUN("rm", "-r", RECORDING));
}

Test(index, extended_in_random_steps_equals_built_at_once) {
  for (unsigned seed = 1; seed <= 3; seed++) extend_in_random_steps(seed, false);
}

Test(index, so_does_one_that_was_extended_while_threads_allocated) {
  for (unsigned seed = 5; seed <= 6; seed++) extend_in_random_steps(seed, true);
}

/* With no keeper, so that there is no index yet. */
static void record_a_life(void) { assert_ok(PRELOAD(program("subjects/random_life"), "7", "8")); }

Test(index, reads_each_event_once) {
  Child *server = child_start(PRELOAD_ARGS(program("subjects/server"), "200000"));
  child_await(server, "ready");
  cr_assert_gt(replayed_records(), 400000);
  cr_assert_lt(replayed_records(), 100);
  assert_ok(child_finish(server));
  int64_t rest = replayed_records();
  cr_assert_eq(replayed_records(), 0);
  cr_assert_eq(unlink(INDEX), 0);
  cr_assert_gt(replayed_records(), rest + 400000);
}

Test(index, is_saved_though_another_writer_is_stuck) {
  Child *server = child_start(PRELOAD_ARGS(program("subjects/server"), "200000"));
  child_await(server, "ready");
  cr_assert_gt(replayed_records(), 0);
  cr_assert_eq(flock(open(INDEX, O_RDONLY | O_CLOEXEC), LOCK_EX), 0);
  assert_ok(child_finish(server));
  cr_assert_gt(replayed_records(), 0);
  cr_assert_eq(replayed_records(), 0);
  assert_as_if_built_at_once();
}

Test(index, is_saved_by_a_report_while_the_keeper_leaves) {
  Child *server = child_start(PRELOAD_ARGS(program("subjects/server"), "200000"));
  child_await(server, "ready");
  cr_assert_gt(replayed_records(), 0);
  cr_assert_eq(flock(open(INDEX, O_RDONLY | O_CLOEXEC), LOCK_EX), 0);
  assert_ok(child_finish(server));
  answer("summary");
  cr_assert_eq(replayed_records(), 0);
}

Test(index, is_private) {
  record_a_life();
  umask(0);
  answer("summary");
  for (Arguments path = ARGS(INDEX, RECORDING "/symbols.kept"); *path; path++) {
    struct stat status;
    cr_assert_eq(stat(*path, &status), 0);
    cr_assert_eq(status.st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR);
  }
}

Test(index, a_damaged_one_is_made_again) {
  enum { TRIALS = 8, DAMAGED_BYTES = 6 };
  record_a_life();
  const char *expected = all_answers();
  size_t size = 0;
  const char *intact = read_file(INDEX, &size);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int trial = 0; trial < TRIALS; trial++) {
    char *bytes = until_test_ends(g_memdup2(intact, size));
    for (int i = 0; i < DAMAGED_BYTES; i++) bytes[g_rand_int_range(random, 0, (int)size)] ^= 1;
    write_bytes(INDEX, bytes, trial % 4 ? size : size / (trial + 1) - 1);
    assert_same(all_answers(), expected);
  }
  cr_assert_eq(replayed_records(), 0);
}

Test(index, of_another_recording_is_not_believed) {
  assert_ok(RECORD("--", program("subjects/random_life"), "8", "3"));
  answer("summary");
  assert_ok(RUN("mv", RECORDING, "other"));
  record_a_life();
  const char *expected = all_answers();
  assert_ok(RUN("cp", "other/heapledger.index", INDEX));
  assert_same(all_answers(), expected);
}

Test(index, notices_a_trace_that_was_changed) {
  assert_ok(RECORD("--", program("subjects/server"), "200000"));
  cr_assert(is_complete(REPORT("summary", RECORDING)));
  const char *trace = files_matching(RECORDING "/*.lz4")[0];
  size_t size = 0;
  char *bytes = read_file(trace, &size);
  bytes[size / 2] ^= 1;
  write_bytes(trace, bytes, size);
  cr_assert_not(is_complete(REPORT("summary", RECORDING)));
}

Test(index, of_a_copied_recording_still_serves) {
  record_a_life();
  cr_assert_gt(replayed_records(), 0);
  assert_ok(RUN("mv", RECORDING, "original"));
  assert_ok(RUN("cp", "-r", "original", RECORDING));
  cr_assert_eq(replayed_records(), 0);
}

Test(index, is_not_needed_where_it_cannot_be_written) {
  record_a_life();
  const char *expected = all_answers();
  assert_ok(RUN("rm", INDEX));
  assert_ok(RUN("mkdir", INDEX)); /* That stops root too. */
  cr_assert_eq(chmod(RECORDING, S_IRUSR | S_IXUSR), 0);
  const char *found = all_answers();
  Outcome refusal = HEAPLEDGER("index", RECORDING);
  cr_assert_eq(chmod(RECORDING, S_IRWXU), 0);
  assert_same(found, expected);
  assert_contains(assert_status(refusal, 2).err, "cannot save an index");
}

Test(index, follows_no_link) {
  record_a_life();
  write_file("precious", "as it was");
  cr_assert_eq(symlink("../precious", INDEX), 0);
  cr_assert_eq(symlink("../precious", INDEX ".new"), 0);
  cr_assert_eq(symlink("../precious", RECORDING "/symbols.kept"), 0);
  answer("summary");
  cr_assert_str_eq(read_file("precious", NULL), "as it was");
}

Test(index, serves_reports_that_run_at_once_and_are_killed) {
  enum { ROUNDS = 4, AT_ONCE = 4, KILL_STEP_US = 10000 };
  record_a_life();
  const char *expected = all_answers();
  const char *summary = assert_ok(HEAPLEDGER("summary", RECORDING, "--json")).out;
  for (int round = 0; round < ROUNDS; round++) {
    unlink(INDEX);
    Child *reports[AT_ONCE];
    for (int i = 0; i < AT_ONCE; i++)
      reports[i] = child_start(ARGS(HEAPLEDGER_PATH, "summary", RECORDING, "--json"));
    g_usleep((gulong)round * KILL_STEP_US);
    kill(child_pid(reports[0]), SIGKILL);
    child_finish(reports[0]);
    for (int i = 1; i < AT_ONCE; i++) assert_same(assert_ok(child_finish(reports[i])).out, summary);
    assert_same(all_answers(), expected);
  }
}

Test(index, new_rules_and_suppressions_regroup_it) {
  record_a_life();
  answer("summary");
  write_file("rules", "Parsing = function:^parse$\n");
  write_file("suppressions", "leak:^lose$\n");
  const char *categories = answer("categories --rules rules");
  const char *leaks = answer("leaks --suppressions suppressions");
  assert_contains(categories, "Parsing");
  cr_assert_eq(unlink(INDEX), 0);
  assert_same(answer("categories --rules rules"), categories);
  assert_same(answer("leaks --suppressions suppressions"), leaks);
  assert_lacks(answer("categories"), "Parsing");
}

static void assert_same_after(const char *earlier, const char *question) {
  unlink(INDEX);
  const char *expected = answer(question);
  cr_assert_eq(unlink(INDEX), 0);
  answer(earlier);
  assert_same(answer(question), expected);
}

Test(index, what_it_knows_of_other_processes_changes_no_answer) {
  g_auto(GStrv) pids =
      g_strsplit(assert_ok(RECORD("--", program("subjects/siblings"))).out, "\n", 0);
  const char *of_elder = formatted("summary --pid %s", pids[0]);
  for (Arguments question = ARGS("leaks --thread elder", "leaks --heap elder",
                                 "leaks --category elder", "check --budget elder=1", "categories");
       *question; question++)
    assert_same_after(of_elder, formatted("%s --pid %s", *question, pids[1]));
  assert_same_after(formatted("summary --pid %s", pids[1]), "categories");
  assert_status(HEAPLEDGER("check", "--budget", "elder=1", "--pid", pids[1], RECORDING), 2);

  Arguments massif =
      ARGS(HEAPLEDGER_PATH, "export", "-f", "massif", "-o", "-", "--pid", pids[1], RECORDING);
  cr_assert_eq(unlink(INDEX), 0);
  const char *expected = assert_ok(run_command(massif)).out;
  cr_assert_eq(unlink(INDEX), 0);
  answer(of_elder);
  assert_same(assert_ok(run_command(massif)).out, expected);
}

Test(index, what_root_adds_to_a_recording_is_its_owners) {
  enum { OWNER = 65534 };
  if (geteuid() != 0) cr_skip_test("only root can give a file away");
  assert_ok(RECORD("--", program("subjects/server")));
  assert_ok(RUN("chown", "-R", formatted("%d", OWNER), RECORDING));
  answer("summary");
  assert_ok(HEAPLEDGER("pack", RECORDING));
  cr_assert_eq(count_files(RECORDING "/symbols.*"), 2);
  for (Arguments path = files_matching(RECORDING "/*"); *path; path++) {
    struct stat status;
    cr_assert_eq(stat(*path, &status), 0);
    cr_assert_eq(status.st_uid, OWNER, "%s", *path);
  }
}
