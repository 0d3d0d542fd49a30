/* `heapledger record` as a launcher. */
#include "harness/harness.h"

#include <signal.h>

enum { RECORD_FAILED = 125, CANNOT_RUN = 126, NOT_FOUND = 127 };

Test(record, streams_and_status_are_the_programs) {
  Child *child = child_start(RECORD_ARGS("--", "sh", "-c", "read line; echo \"$line $$\"; exit 7"));
  pid_t pid = child_pid(child);
  child_send(child, "typed\n");
  Outcome outcome = assert_status(child_finish(child), 7);
  cr_assert_str_eq(outcome.out, formatted("typed %d\n", pid));
  assert_contains(outcome.err, "heapledger summary " RECORDING);
}

Test(record, dies_by_the_programs_signal) {
  assert_status(RECORD("--", "sh", "-c", "kill -TERM $$"), -SIGTERM);
}

static void expect_exits(Arguments command, int status) {
  assert_status(run_command(joined(RECORD_ARGS("--"), command)), status);
  json_t *processes = json_at(REPORT("summary", RECORDING), "processes");
  for (size_t i = 0; i < json_array_size(processes); i++) {
    json_t *process = json_array_get(processes, i);
    cr_expect_str_eq(json_string_value(json_at(process, "ending")), "exit");
    cr_expect_eq(json_integer_value(json_at(process, "exit_status")), status);
  }
}

Test(record, knows_the_status_of_a_quick_exit) {
  expect_exits(ARGS(program("hosts/sudden_end"), "quick_exit"), 4);
}

Test(record, knows_that_the_parent_of_a_daemon_exits) {
  expect_exits(ARGS(program("hosts/library_daemon")), 0);
}

Test(record, options_after_the_program_are_the_programs) {
  cr_assert_str_eq(assert_ok(RECORD("echo", "--no-scan", "--", "-o")).out, "--no-scan -- -o\n");
}

Test(record, default_name_has_the_program_and_its_pid) {
  Outcome outcome = assert_ok(HEAPLEDGER("record", "--", "/bin/sh", "-c", "printf $$"));
  cr_assert_eq(count_files(formatted("heapledger.sh.%s/*.lz4", outcome.out)), 1);
}

Test(record, refuses_an_earlier_recording_that_the_bare_preload_adds_to) {
  assert_ok(RECORD("--", "true"));
  assert_contains(assert_status(RECORD("--", "true"), RECORD_FAILED).err, "earlier recording");
  cr_assert_eq(count_files(RECORDING "/*.lz4"), 1);
  assert_ok(PRELOAD("true"));
  cr_assert_eq(count_files(RECORDING "/*.lz4"), 2);
}

Test(record, a_program_that_cannot_run_leaves_nothing_behind) {
  write_file("plain", "");
  assert_contains(assert_status(RECORD("--", "./absent"), NOT_FOUND).err, "./absent");
  assert_status(RECORD("--", "./plain"), CANNOT_RUN);
  write_file("script", "#!/absent/interpreter\n");
  assert_ok(RUN("chmod", "+x", "script"));
  assert_status(RECORD("--", "./script"), NOT_FOUND);
  cr_assert_eq(count_files(RECORDING), 0);
}

Test(record, bad_usage_names_its_cause) {
  assert_contains(assert_status(RECORD("--"), RECORD_FAILED).err, "needs a program");
  assert_contains(assert_status(RECORD("--sample", "lots", "true"), RECORD_FAILED).err, "lots");
  assert_contains(assert_status(RECORD("--scan", "true"), RECORD_FAILED).err, "--scan");
  g_setenv("HEAPLEDGER_NO_SCAN", "perhaps", true);
  assert_contains(assert_status(RECORD("true"), RECORD_FAILED).err, "HEAPLEDGER_NO_SCAN");
  assert_contains(assert_ok(PRELOAD("true")).err, "HEAPLEDGER_NO_SCAN");
}

Test(record, works_from_a_path_that_ld_preload_cannot_name) {
  g_setenv("TMPDIR", scratch_directory(), true);
  assert_ok(RUN("mkdir", "my tools"));
  assert_ok(RUN("cp", HEAPLEDGER_PATH, RECORDER_PATH, "my tools"));
  assert_ok(RUN("my tools/heapledger", "record", "-o", RECORDING, "--", "env", "-i", "true"));
  cr_assert_eq(count_files(RECORDING "/*.lz4"), 2);
}

Test(record, a_cleared_environment_stays_clear) {
  cr_assert_str_eq(assert_ok(RECORD("--", "env", "-i", "A=1", "env")).out, "A=1\n");
  cr_assert_eq(count_files(RECORDING "/*.lz4"), 2);
}

Test(record, an_allocator_put_first_by_a_script_is_recorded) {
  assert_ok(RECORD("--", "sh", "-c", "LD_PRELOAD=libjemalloc.so.2:$LD_PRELOAD exec ls"));
  cr_assert(is_complete(REPORT("summary", RECORDING)));
}
