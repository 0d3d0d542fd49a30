/* The test build of the recorder compares each stack with libgcc's, and aborts on a difference. */
#include "harness/harness.h"

#define VERIFYING_PATH BINARY_DIR "/tests/verify/libheapledger.so"

static void assert_verified(long at_least, Arguments command) {
  Arguments preload = ARGS("env", "HEAPLEDGER_OUTPUT=" RECORDING, "HEAPLEDGER_NO_SCAN=1",
                           preload_variable(VERIFYING_PATH));
  const char *messages = assert_ok(run_command(joined(preload, command))).err;
  const char *label = "verified stacks: ";
  long verified = 0;
  for (const char *at = strstr(messages, label); at; at = strstr(at + 1, label))
    verified += strtol(at + strlen(label), NULL, 10);
  cr_assert_geq(verified, at_least, "%s: only %ld stacks were verified", command[0], verified);
}

Test(stacks, of_python) {
  require_command("python3");
  assert_verified(100000, ARGS("PYTHONMALLOC=malloc", "python3", "-c",
                               "import ast, decimal, json, inspect\n"
                               "json.dumps(ast.unparse(ast.parse(inspect.getsource(ast))))"));
}

Test(stacks, of_sqlite) {
  require_command("sqlite3");
  assert_verified(20000, ARGS("sqlite3", ":memory:",
                              "CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL"
                              " SELECT i + 1 FROM n WHERE i < 20000) SELECT i, 'c' || i c FROM n;"
                              "CREATE INDEX by_c ON t(c);"
                              "SELECT sum(length(json_object('c', upper(c)))) FROM t;"));
}

Test(stacks, of_clang) {
  require_command("clang++");
  write_file("input.cpp", "#include <map>\n#include <string>\n"
                          "int count(std::map<std::string, int> &m) { return m[\"a\"]++; }\n");
  assert_verified(100000, ARGS("clang++", "-O2", "-c", "input.cpp"));
}

Test(stacks, of_odd_frames) {
  for (Arguments name =
           ARGS("alternate_stack", "deep_recursion", "generated_code", "longjmp_recovery",
                "migrating_coroutines", "odd_frames", "plugin_replaced", "same_leaf",
                "signal_frame", "small_stacks", "throwing_plugin", "unusual_unwind_info");
       *name; name++)
    assert_verified(3, ARGS("READABLE_CODE=1", program(formatted("hosts/%s", *name))));
}

/* Without _dl_find_object, libgcc takes the loader's lock, which a signal handler must not. */
Test(stacks, of_signals_at_any_moment) {
  if (!__GLIBC_PREREQ(2, 35)) cr_skip_test("this libgcc cannot unwind in a signal handler");
  assert_verified(3, ARGS("READABLE_CODE=1", program("hosts/async_signals")));
}

Test(stacks, of_random_call_paths) {
  assert_verified(100000, ARGS(program("subjects/random_paths")));
}
