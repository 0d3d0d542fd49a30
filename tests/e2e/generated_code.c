/* Stacks go through generated code, and get the right names from its perf map or none. */
#include "harness/harness.h"

#include <unistd.h>

#define UNNAMED "[generated code]"

/* No report may need them. */
static Outcome without_maps(Outcome outcome) {
  g_auto(GStrv) lines = g_strsplit(outcome.out, "\n", -1);
  for (char **line = lines; *line; line++)
    if (g_str_has_prefix(*line, "/tmp/perf-")) unlink(*line);
  return assert_ok(outcome);
}

static void record_jit(const char *mode) {
  without_maps(RECORD("--no-scan", "--", program("generated/jit"), mode));
}

static json_t *only_stack(int size) {
  const char *bytes = formatted("%d", size);
  json_t *sites = json_at(
      REPORT("top", RECORDING, "--by", "bytes", "--min-size", bytes, "--max-size", bytes), "sites");
  cr_assert_eq(json_array_size(sites), 1, "sites with blocks of %d bytes", size);
  return json_at(sites, "0.stack");
}

/* `wanted` is the callers of new_object, as far as run. */
static void assert_callers(int size, const char *wanted) {
  json_t *stack = only_stack(size);
  g_autoptr(GString) found = g_string_new(NULL);
  for (size_t i = 1; i < json_array_size(stack) && !g_str_has_suffix(found->str, "<run"); i++)
    g_string_append_printf(found, "%s%s", i > 1 ? "<" : "",
                           string_at(json_array_get(stack, i), "function"));
  cr_assert_str_eq(found->str, wanted);
  cr_assert_str_eq(string_at(stack, "1.language"), "jit");
}

Test(generated, data_in_the_frame_pointer_cuts_the_stack) {
  record_jit("data");
  assert_callers(100, "careless<[stack cut]");
  assert_callers(200, "frameless<[stack cut]");
}

Test(generated, the_data_may_point_to_what_another_thread_protects) {
  record_jit("protects");
  assert_callers(100, "careless<[stack cut]");
}

Test(generated, a_seccomp_filter_changes_nothing) {
  without_maps(RECORD("--no-scan", "--", program("generated/jit"), "interpreted", "filtered"));
  assert_callers(100, "method<interpreter<run");
}

Test(generated, an_interpreter_calls_by_a_jump) {
  record_jit("interpreted");
  assert_callers(100, "method<interpreter<run");
}

Test(generated, code_without_a_name_is_no_origin) {
  record_jit("stub");
  json_t *top = REPORT("top", RECORDING, "--by", "bytes", "--max-size", "100");
  cr_assert_str_eq(string_at(top, "sites.0.origin.function"), "through_stub");
}

Test(generated, a_server_that_keeps_compiling_is_no_batch_job) {
  record_jit("recompiles");
  cr_assert_str_eq(string_at(REPORT("growth", RECORDING, "--heap", "malloc"), "status"), "trouble");
}

Test(generated, a_map_as_it_is_really_written) {
  record_jit("typed");
  assert_callers(100, "two words<run");
  assert_callers(200, "get size<run");
  cr_assert_str_eq(string_at(only_stack(200), "1.file"), "/my app/page.js");
  cr_assert_eq(integer_at(only_stack(200), "1.line"), 12);
  assert_callers(400, UNNAMED "<run");
  const char *text = assert_ok(HEAPLEDGER("top", RECORDING)).out;
  assert_contains(text, "wipe");
  assert_lacks(text, "\033");
}

Test(generated, a_map_with_wide_lines_and_a_huge_hole) {
  record_jit("hostile");
  assert_callers(100, "beyond<run");
}

Test(generated, an_address_is_reused) {
  record_jit("reused");
  assert_callers(100, "first<run");
  assert_callers(200, UNNAMED "<run"); /* Nothing shows when the third took over. */
  assert_callers(300, "third<run");
  assert_callers(400, UNNAMED "<run");
}

Test(generated, names_come_after_the_index_is_saved) {
  Child *child = child_start(RECORD_ARGS("--no-scan", "--", program("generated/jit"), "late"));
  child_await(child, "ready");
  assert_callers(100, UNNAMED "<run");
  child_finish(child);
  unlink(formatted("/tmp/perf-%d.map", child_pid(child)));
  assert_callers(100, "kept<run");
  assert_callers(200, UNNAMED "<run");
}

Test(generated, a_forked_child_is_killed) {
  record_jit("forks");
  assert_callers(100, "inherited<run");
  assert_callers(200, "own<run");
}

Test(generated, a_stale_map_gives_no_names) {
  record_jit("stale");
  assert_callers(100, UNNAMED "<run");
  assert_callers(200, "fresh<run");
}

static void attach_to_jit(const char *map_time) {
  require_snapshots();
  Child *child = child_start(ARGS(program("generated/jit"), "waits"));
  child_await(child, "ready");
  assert_ok(RUN("touch", "-d", map_time, formatted("/tmp/perf-%d.map", child_pid(child))));
  assert_ok(HEAPLEDGER("attach", formatted("%d", child_pid(child)), "-o", RECORDING));
  without_maps(child_finish(child));
}

Test(generated, what_was_listed_before_an_attach_has_its_name) {
  attach_to_jit("1 second");
  assert_callers(100, "early<run");
}

Test(generated, a_map_that_is_older_than_the_attached_process_gives_no_names) {
  attach_to_jit("1 hour ago");
  assert_callers(100, UNNAMED "<run");
}

Test(generated, a_map_of_another_user_gives_no_names) {
  if (geteuid() != 0) cr_skip_test("only root can give a file away");
  record_jit("planted");
  assert_callers(100, UNNAMED "<run");
}

Test(generated, the_table_of_addresses_starts_over) {
  record_jit("many");
  assert_callers(100, "early<run");
  assert_callers(200, "early<run");
}

/* ---- Real runtimes --------------------------------------------------------------------------- */

static const char *warnings(void) { return warnings_of(REPORT("summary", RECORDING)); }

static const char SCRIPT[] = "console.log(`/tmp/perf-${process.pid}.map`); const kept = [];\n"
                             "function keep() { kept.push(Buffer.alloc(1 << 20)); }\n"
                             "for (let i = 0; i < 20; i++) keep();\n"
                             "process.exit(0);\n";

Test(generated, node_with_its_flags) {
  require_command("node");
  write_file("main.js", SCRIPT);
  without_maps(RECORD("--no-scan", "--", "node", "--perf-basic-prof",
                      "--interpreted-frames-native-stack", "main.js"));
  cr_assert_geq(live_bytes_under("^keep$"), 20 << 20);
  assert_lacks(warnings(), "JavaScript");
}

Test(generated, node_without_them) {
  require_command("node");
  write_file("main.js", SCRIPT);
  assert_ok(RECORD("--no-scan", "--", "node", "main.js"));
  assert_contains(warnings(), "--perf-basic-prof --interpreted-frames-native-stack");
}

Test(generated, java_with_and_without_its_flags) {
  require_command("javac");
  write_file("A.java",
             "class A { static Object[] kept = new Object[20];\n"
             "static Object keep() { return java.nio.ByteBuffer.allocateDirect(1 << 20); }"
             "public static void main(String[] a) {\n"
             "System.out.print(\"/tmp/perf-\" + ProcessHandle.current().pid() + \".map\");"
             "for (int i = 0; i < 20; i++) kept[i] = keep(); } }\n");
  assert_ok(RUN("javac", "-J-XX:TieredStopAtLevel=1", "A.java"));
  assert_ok(RECORD("--no-scan", "--", "java", "-Xmx64m", "A"));
  assert_contains(warnings(), "-XX:+PreserveFramePointer");
  assert_ok(RUN("rm", "-r", RECORDING));

  g_setenv("JAVA_TOOL_OPTIONS",
           "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit", true);
  without_maps(RECORD("--no-scan", "--", "java", "-Xmx64m", "-Xcomp", "-XX:TieredStopAtLevel=1",
                      "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,A::keep", "A"));
  cr_assert_geq(live_bytes_under("A.keep"), 20 << 20);
  assert_lacks(warnings(), "Java");
}
