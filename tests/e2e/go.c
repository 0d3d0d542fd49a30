/* A cgo program has Go's frames, an end of its own, and a row for its heap. */
#include "harness/harness.h"

#include <signal.h>

static json_t *record_until(const char *ending, int status) {
  assert_ok(RUN("rm", "-rf", RECORDING));
  assert_status(RECORD("--", "./strings", ending), status);
  return json_at(REPORT("summary", RECORDING), "processes.0");
}

static void assert_stacks(void) {
  cr_assert_eq(live_bytes_under("main.lose"), 50 * 100000);
  cr_assert_eq(live_bytes_under("^main.main$"), 50 * 300000);
  cr_assert_eq(live_bytes_under("main.callBack"), 3000);
  cr_assert_str_eq(
      string_at(REPORT("top", RECORDING, "--function", "main.lose"), "sites.0.origin.function"),
      "main.lose");
  assert_contains(assert_ok(HEAPLEDGER("top", RECORDING, "--by", "live")).out, "strings.go:22");
}

static void assert_verdicts(void) {
  json_t *leaks = REPORT("leaks", RECORDING, "--function", "main.keep");
  cr_assert_str_neq(string_at(leaks, "status"), "trouble");
  assert_contains(assert_ok(HEAPLEDGER("leaks", RECORDING, "--function", "main.keep")).out,
                  "Go's heap");
  cr_assert_str_neq(string_at(REPORT("leaks", RECORDING, "--function", "main.lose"), "status"),
                    "clear");
}

static void assert_ledger(void) {
  json_t *rows = json_at(REPORT("fragmentation", RECORDING), "ledger");
  size_t i = 0;
  while (strcmp(string_at(rows, formatted("%zu.key", i)), "go_heap") != 0) i++;
  cr_assert_geq(integer_at(rows, formatted("%zu.bytes", i)), 16 << 20);
}

static void build_program(void) {
  const char *cross_built = BINARY_DIR "/tests/strings";
  if (g_file_test(cross_built, G_FILE_TEST_EXISTS)) {
    assert_ok(RUN("cp", cross_built, "strings"));
    return;
  }
  require_command("go");
  g_setenv("GOCACHE", formatted("%s/cache", scratch_directory()), false);
  g_setenv("CGO_ENABLED", "1", true);
  assert_ok(RUN("go", "build", "-ldflags=-s -w", "-o", "strings",
                SOURCE_DIR "/tests/programs/generated/strings.go"));
}

/* One test, since building takes most of the time. */
Test(go, a_stripped_program) {
  build_program();
  cr_assert_str_eq(string_at(record_until("return", 0), "ending"), "exit");
  assert_stacks();
  assert_verdicts();
  assert_ledger();
  cr_assert_str_eq(string_at(record_until("exit", 2), "ending"), "exit");
  record_until("confine", 0);
  cr_assert_str_eq(string_at(record_until("panic", 2), "ending"), "sudden");
  cr_assert_str_eq(string_at(record_until("kill", -SIGKILL), "ending"), "sudden");
}
