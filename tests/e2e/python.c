/* CPython's frames and objects. PYTHON names another interpreter than the system's. */
#include "harness/harness.h"

#define FILES SOURCE_DIR "/tests/python/"
#define SCENE(name) python(), "-B", FILES "scenes.py", name

enum { OBJECT_BYTES = 333 };

static const char *python(void) {
  const char *path = g_getenv("PYTHON") ?: "/usr/bin/python3";
  require_command(path);
  g_unsetenv("PYTHONMALLOC");
  return path;
}

static const char *setting(const char *name) {
  const char *code = formatted("import sysconfig as s; print(end=s.get_config_var('%s'))", name);
  return assert_ok(RUN(python(), "-c", code)).out;
}

/* Against the headers of the interpreter under test. */
static void build_extension(const char *name) {
  const char *headers = setting("INCLUDEPY");
  if (!count_files(formatted("%s/Python.h", headers))) cr_skip_test("python3-dev is not installed");
  assert_ok(RUN("cc", "-g", "-O1", "-shared", "-fPIC", "-I", headers, formatted(FILES "%s.c", name),
                "-o", formatted("%s.so", name)));
  g_setenv("PYTHONPATH", scratch_directory(), true);
}

static json_t *objects_in(const char *recording) {
  return json_at(REPORT("top", recording, "--by", "count", "--limit", "0", "--min-size", "333",
                        "--max-size", "333"),
                 "sites");
}

static int64_t objects(const char *pattern) {
  return sum_matching(objects_in(RECORDING), pattern, "blocks");
}

static json_t *leaks(void) { return REPORT("leaks", RECORDING, "--limit", "0"); }

static int64_t lost_blocks(json_t *report, const char *pattern) {
  json_t *sites = json_at(report, "sites");
  int64_t blocks = 0;
  for (size_t i = 0; i < json_array_size(sites); i++) {
    json_t *site = json_array_get(sites, i);
    if (strcmp(string_at(site, "verdict"), "lost") == 0 && site_matches(site, pattern))
      blocks += integer_at(site, "blocks");
  }
  return blocks;
}

/* A stale pointer may hold a few. */
static void expect_nearly(int64_t found, int64_t wanted) {
  cr_expect(found <= wanted && found >= wanted * 9 / 10, "%ld of %ld", found, wanted);
}

/* ---- Stacks ---------------------------------------------------------------------------------- */

/* WITNESSED_TESTS adds modules of CPython's own tests to the work. */
Test(python, every_stack_is_the_interpreters_own) {
  build_extension("witness");
  Arguments tests = (Arguments)g_strsplit(g_getenv("WITNESSED_TESTS") ?: "", " ", 0);
  Arguments command = RECORD_ARGS("--no-scan", "--", python(), "-B", FILES "witnessed.py", "10");
  write_file("witnessed", assert_ok(run_command(joined(command, tests))).out);
  g_strfreev((char **)tests);
  write_file("top.json",
             assert_ok(HEAPLEDGER("top", RECORDING, "--by", "count", "--limit", "0", "--heap",
                                  "pymalloc", "--function", "^witnessed_", "--json"))
                 .out);
  const char *counts = assert_ok(RUN(python(), FILES "compare.py", "witnessed", "top.json")).out;
  cr_log_info("%s", counts);
  cr_expect_geq(strtol(counts, NULL, 10), 10000);
}

Test(python, callers_are_those_that_run_the_code_now) {
  assert_ok(RECORD("--no-scan", "--", SCENE("callers")));
  json_t *sites = objects_in(RECORDING);
  cr_expect_eq(sum_matching(sites, "keep<rows<drain<callers", "blocks"), 30);
  cr_expect_eq(sum_matching(sites, "keep<in_thread", "blocks"), 40);
  cr_expect_eq(sum_matching(sites, "keep<in_forked<callers", "blocks"), 50);
  cr_expect_eq(sum_matching(sites, "keep<in_spawned", "blocks"), 60);
}

Test(python, a_deep_stack_is_cut) {
  assert_ok(RECORD("--", SCENE("deep")));
  cr_expect_eq(objects("keep<deep<deep"), 10);
  cr_expect_str_eq(string_at(objects_in(RECORDING), "0.stack.1024.function"), "[stack cut]");
}

Test(python, frames_that_may_be_gone_are_not_followed) {
  build_extension("unsound");
  assert_ok(RECORD("--free-stacks", "--", python(), "-c", "import unsound"));
}

Test(python, exports_have_its_lines) {
  assert_ok(RECORD("--", SCENE("hoard")));
  const char *folded =
      assert_ok(HEAPLEDGER("export", RECORDING, "--format", "folded", "--at", "peak", "-o", "-"))
          .out;
  assert_contains(folded, "hoard;keep");
  cr_expect(g_regex_match_simple(";__libc_start_main.*hoard;keep", folded, 0, 0));
  assert_contains(assert_ok(HEAPLEDGER("export", RECORDING, "--format", "massif", "-o", "-")).out,
                  "keep (scenes.py:");
}

Test(python, its_other_allocators_have_its_frames) {
  static const char *const choices[] = {"PYTHONMALLOC=malloc", "PYTHONMALLOC=debug",
                                        "PYTHONMALLOC=malloc_debug", "PYTHONTRACEMALLOC=1"};
  for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
    const char *recording = formatted("%zu", i);
    assert_ok(RUN("env", choices[i], HEAPLEDGER_PATH, "record", "-o", recording, SCENE("plain")));
    json_t *top =
        REPORT("top", recording, "--by", "count", "--min-size", "333", "--max-size", "365");
    cr_expect_geq(sum_matching(json_at(top, "sites"), "keep<plain", "blocks"), 1000, "%s",
                  choices[i]);
    cr_expect_str_eq(warnings_of(top), "", "%s", choices[i]);
    cr_expect_str_eq(string_at(REPORT("leaks", recording), "status"), "clear", "%s", choices[i]);
  }
}

Test(python, no_python_records_only_native_frames) {
  assert_ok(RECORD("--no-python", "--", SCENE("plain")));
  assert_lacks(assert_ok(HEAPLEDGER("top", RECORDING, "--by", "count", "--limit", "0")).out,
               "scenes.py");
  cr_expect_lt(sum_of(objects_in(RECORDING), "blocks"), 1000);
}

Test(python, an_unknown_version_is_left_alone_and_named) {
  static const char *const versions[] = {"3.99.0", "3.8.10", "3.14.0a1", "4.0.0", "3.12.1"};
  for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
    g_setenv("VERSION", formatted("%s (main)", versions[i]), true);
    assert_ok(HEAPLEDGER("record", "-o", versions[i], program("python/future")));
    json_t *summary = REPORT("summary", versions[i]);
    assert_contains(warnings_of(summary), formatted("Python %s, which", versions[i]));
    cr_expect(is_complete(summary));
  }
}

/* ---- Objects --------------------------------------------------------------------------------- */

Test(python, objects_lie_as_they_do_untraced) {
  cr_expect_str_eq(assert_ok(RECORD("--", SCENE("layout"))).out, "336\n");
  json_t *summary = REPORT("summary", RECORDING);
  cr_expect_eq(integer_at(summary, "processes.0.unmatched_frees"), 0);
  cr_expect_eq(integer_at(summary, "processes.0.overlaps"), 0);
}

Test(python, garbage_and_daemon_threads_are_no_leaks) {
  assert_ok(RECORD("--", SCENE("healthy")));
  json_t *report = leaks();
  cr_expect_str_eq(string_at(report, "status"), "clear", "%s", string_at(report, "finding"));
  cr_expect_geq(sum_matching(json_at(report, "sites"), "make_garbage", "bytes"),
                1000 * OBJECT_BYTES);
}

Test(python, a_missing_decref_is_a_leak_also_of_a_container) {
  build_extension("faulty");
  assert_ok(RECORD("--", SCENE("leaky")));
  json_t *report = leaks();
  expect_nearly(lost_blocks(report, "lose_bytes<leaky"), 1000);
  expect_nearly(lost_blocks(report, "lose_cycle<leaky"), 1000);
  cr_expect_eq(lost_blocks(report, "make_garbage"), 0);

  write_file("known", "leak:lose_cycle\nleak:faulty.so\n");
  cr_expect_str_eq(string_at(REPORT("leaks", RECORDING, "--suppressions", "known"), "status"),
                   "clear");
  write_file("known", "leak:scenes.py\n");
  cr_expect_str_eq(string_at(REPORT("leaks", RECORDING, "--suppressions", "known"), "status"),
                   "clear");
}

Test(python, a_string_holds_nothing) {
  build_extension("faulty");
  assert_ok(RECORD("--", SCENE("lose_under_text")));
  expect_nearly(lost_blocks(leaks(), "lose_under_text"), 1000);
}

Test(python, nor_does_a_wide_string) {
  build_extension("faulty");
  assert_ok(RECORD("--", SCENE("lose_under_wide_text")));
  expect_nearly(lost_blocks(leaks(), "lose_under_wide_text"), 1000);
}

Test(python, nor_does_a_slot_that_a_list_has_given_up) {
  build_extension("faulty");
  assert_ok(RECORD("--", SCENE("lose_from_lists")));
  expect_nearly(lost_blocks(leaks(), "lose_from_lists"), 1000);
}

Test(python, the_ghost_of_a_list_gives_up_nothing) {
  assert_ok(RECORD("--", SCENE("ghost")));
  cr_expect_eq(lost_blocks(leaks(), "ghost"), 0);
}

Test(python, growth_names_a_cache_and_its_global) {
  assert_ok(RECORD("--", SCENE("cache")));
  json_t *growth = REPORT("growth", RECORDING);
  cr_expect_str_eq(string_at(growth, "sites.0.origin.function"), "remember");
  cr_expect_str_eq(string_at(growth, "sites.0.holders.0.path"), "__main__.replies");
  cr_expect_eq(sum_matching(json_at(growth, "sites"), "scratch", "bytes"), 0);
}

Test(python, a_class_holds_its_attribute_and_no_function_that_uses_it) {
  assert_ok(RECORD("--", SCENE("registry")));
  json_t *kept = REPORT("leaks", RECORDING, "--function", "^register$", "--heap", "pymalloc");
  cr_expect_str_eq(string_at(kept, "sites.0.holders.0.path"), "__main__.Registry");
}

static json_t *objects_left_by(const char *scene) {
  assert_ok(RECORD("--", SCENE(scene)));
  return json_at(REPORT("top", RECORDING, "--by", "live", "--at", "snapshot:1", "--heap",
                        "pymalloc", "--limit", "0"),
                 "sites");
}

Test(python, a_reused_object_is_of_the_line_that_keeps_it) {
  json_t *sites = objects_left_by("reuse");
  expect_nearly(sum_matching(sites, "make_and_keep", "blocks"), 50000);
  cr_expect_lt(sum_matching(sites, "make_and_drop", "blocks"), 1000);
}

Test(python, so_are_outgrown_keys_and_intermediate_floats) {
  json_t *sites = objects_left_by("reuse_unseen");
  if (strcmp(setting("VERSION"), "3.9") != 0) /* Its list of keys cannot be found. */
    expect_nearly(sum_matching(sites, "keep_record", "blocks"), 40000);
  expect_nearly(sum_matching(sites, "keep_sample", "blocks"), 20000);
}

Test(python, nested_containers_are_freed_on_a_small_stack) {
  assert_ok(RECORD("--no-scan", "--", SCENE("nested")));
}

static void expect_pinned_by_notes(json_t *report) {
  enum { BATCH_BYTES = 100000 * 240 };
  cr_expect_str_eq(string_at(report, "pinning.0.origin.function"), "note");
  int64_t pinned = sum_matching(json_at(report, "pinning"), "note", "pinned_bytes");
  cr_expect(pinned > BATCH_BYTES * 3 / 4 && pinned < BATCH_BYTES * 9 / 8, "%ld", pinned);
  cr_expect_str_eq(string_at(report, "advice.0.kind"), "unmix");
}

Test(python, survivors_pin_arenas_with_a_scan_or_without) {
  require_snapshots();
  Child *child = child_start(RECORD_ARGS("--", SCENE("pin")));
  snapshot_when_ready(child);
  assert_ok(child_finish(child));
  json_t *measured = REPORT("fragmentation", RECORDING, "--at", "snapshot:1");
  expect_pinned_by_notes(measured);
  cr_expect_lt(integer_at(measured, "unexplained_bytes"), 1 << 20);
  const char *later = formatted("%ldms", integer_at(measured, "moment.time_ns") / 1000000 + 200);
  json_t *estimated = REPORT("fragmentation", RECORDING, "--at", later);
  cr_expect(json_is_false(json_at(estimated, "measured")));
  expect_pinned_by_notes(estimated);
}

Test(python, the_end_of_the_script_is_told_from_the_exit) {
  assert_ok(RECORD("--", SCENE("plain")));
  assert_contains(assert_ok(HEAPLEDGER("fragmentation", RECORDING, "--at", "end")).out,
                  "as Python shut down");
}

/* It tells only where the interpreter has debug information. */
Test(python, objects_are_no_arrays_of_their_headers) {
  assert_ok(RECORD("--", SCENE("plain")));
  const char *report = assert_ok(HEAPLEDGER("leaks", RECORDING, "--limit", "0")).out;
  assert_lacks(report, "_object[]");
  assert_lacks(report, "ob_refcnt");
}

static int64_t blocks_in_category(const char *category, const char *rules) {
  write_file("rules", rules);
  return integer_at(REPORT("top", RECORDING, "--by", "count", "--min-size", "333", "--max-size",
                           "333", "--category", category, "--rules", "rules"),
                    "total_blocks");
}

Test(python, categories_are_packages_unless_a_rule_matches) {
  assert_ok(RUN("mkdir", "shop"));
  write_file("shop/orders.py", "def load(kept):\n  for _ in range(70): kept.append(bytes(300))\n");
  g_setenv("PYTHONPATH", scratch_directory(), true);
  assert_ok(RECORD("--", SCENE("packages")));
  cr_expect_eq(blocks_in_category("shop", ""), 70);
  cr_expect_eq(blocks_in_category("scenes.py", ""), 100);
  cr_expect_eq(blocks_in_category("Mine", "Mine = function:^keep$\n"), 100);
  cr_expect_eq(blocks_in_category("Mine", "Mine = file:shop/orders.py\n"), 70);
  cr_expect_eq(blocks_in_category("Mine", "Mine = module:^shop$\n"), 70);
}

/* ---- Other beginnings ------------------------------------------------------------------------ */

static void record_host(const char *times, const char *script) {
  const char *name = formatted("libpython%s.so", setting("LDVERSION"));
  const char *library = formatted("%s/%s", setting("LIBDIR"), name);
  if (!count_files(library)) library = name; /* Debian 11 names the wrong folder. */
  build_extension("faulty");
  g_setenv("PYTHONHOME", setting("prefix"), true);
  assert_ok(RECORD("--", program("python/host"), library, script, times));
}

static const char LOSE[] =
    "import faulty\ndef lose():\n  for _ in range(500): faulty.lose_bytes()\nlose()";

Test(python, a_host_and_its_late_interpreter_are_both_judged) {
  record_host("1", LOSE);
  json_t *report = leaks();
  int64_t scripts = lost_blocks(report, "lose_bytes<lose<run_script<main");
  int64_t hosts = lost_blocks(report, "lose_afterwards");
  expect_nearly(scripts, 500);
  expect_nearly(hosts, 5000);
  cr_expect_eq(integer_at(report, "totals.lost.blocks"), scripts + hosts);
}

Test(python, a_static_host_has_its_own_frames_and_pythons) {
  const char *archive = formatted("%s/libpython%s.a", setting("LIBPL"), setting("LDVERSION"));
  const char *link = formatted(
      "cc -g -O1 -no-pie -fno-lto -rdynamic -o host -I %s " FILES "static_host.c %s %s %s %s",
      setting("INCLUDEPY"), archive, setting("MODLIBS"), setting("LIBS"), setting("SYSLIBS"));
  if (RUN("sh", "-c", link).status) cr_skip_test("this Python cannot be linked statically");
  g_setenv("PYTHONHOME", setting("prefix"), true);
  assert_ok(RECORD("--no-scan", "--", "./host",
                   "import host\ndef ask(_): return host.reply()\nlist(map(ask, range(50)))"));
  cr_expect_eq(objects("make_reply<reply<ask<run_script<main"), 50);
  /* Where the linker puts the interpreter's static functions differs between builds. */
  json_t *stack = json_at(objects_in(RECORDING), "0.stack");
  for (size_t i = 1; i < json_array_size(stack); i++) {
    const char *function =
        json_string_value(json_object_get(json_array_get(stack, i), "function")) ?: "";
    cr_expect_not(g_regex_match_simple("^Py(Run|Eval)_", function, 0, 0), "%s", function);
  }
}

Test(python, an_interpreter_may_start_again) {
  record_host("3", LOSE);
  cr_expect_eq(objects("lose_bytes<lose<run_script"), 1500);
  cr_expect_str_eq(warnings_of(REPORT("summary", RECORDING)), "");
  json_t *report = leaks();
  int64_t scripts = lost_blocks(report, "lose_bytes<lose<run_script");
  expect_nearly(scripts, 500);
  cr_expect_eq(integer_at(report, "totals.lost.blocks"),
               scripts + lost_blocks(report, "lose_afterwards"));
}

Test(python, what_interpreters_leave_is_neither_lost_nor_clear) {
  record_host("3", "import json, threading");
  json_t *report = REPORT("leaks", RECORDING, "--function", "run_script");
  cr_expect_str_eq(string_at(report, "status"), "unknown");
  assert_contains(string_at(report, "finding"), "only its first interpreter is judged");
}

Test(python, attach_records_new_objects_each_time) {
  require_snapshots();
  Child *child = child_start(ARGS(SCENE("steps")));
  const char *pid = formatted("%ld", child_await(child, "ready"));
  for (int round = 0; round < 2; round++) {
    const char *recording = formatted("%d", round);
    assert_ok(HEAPLEDGER("attach", pid, "-o", recording));
    child_send(child, "plain\nmake_garbage\n");
    child_await(child, "done");
    child_await(child, "done");
    assert_ok(HEAPLEDGER("snapshot", pid));
    assert_ok(HEAPLEDGER("detach", pid));
    child_send(child, "plain\n");
    child_await(child, "done");
    cr_expect_eq(sum_matching(objects_in(recording), "keep<plain<steps", "blocks"), 1000);
    cr_expect_eq(integer_at(REPORT("leaks", recording), "totals.lost.blocks"), 0);
    json_t *kept = REPORT("leaks", recording, "--function", "^keep$", "--heap", "pymalloc");
    cr_expect_str_eq(string_at(kept, "sites.0.holders.0.path"), "__main__.kept");
    REPORT("fragmentation", recording, "--at", "snapshot:1");
  }
  assert_ok(child_finish(child));
}

Test(python, a_new_object_may_span_two_pages_of_an_old_arena) {
  require_snapshots();
  Child *child = child_start(ARGS(SCENE("steps")));
  const char *pid = formatted("%ld", child_await(child, "ready"));
  child_send(child, "open_gaps\n");
  child_await(child, "done");
  assert_ok(HEAPLEDGER("attach", pid, "-o", RECORDING));
  child_send(child, "fill_gaps\n");
  child_await(child, "done");
  assert_ok(HEAPLEDGER("detach", pid));
  assert_ok(child_finish(child));
  json_t *report = leaks();
  cr_expect_eq(integer_at(report, "totals.lost.blocks"), 0);
  cr_expect_eq(integer_at(report, "totals.unchecked.blocks"), 0);
}

static int64_t objects_while_attached(Child *child, const char *pid, const char *recording,
                                      const char *option, const char *step) {
  assert_ok(HEAPLEDGER("attach", pid, "-o", recording, option));
  child_send(child, formatted("%s\nplain\n", step));
  child_await(child, "done");
  child_await(child, "done");
  assert_ok(HEAPLEDGER("detach", pid));
  return sum_matching(objects_in(recording), "keep<plain<steps", "blocks");
}

/* tracemalloc goes in front of the hooks, which then cannot be taken out. */
Test(python, each_attach_has_its_own_choice) {
  require_snapshots();
  Child *child = child_start(ARGS(SCENE("steps")));
  const char *pid = formatted("%ld", child_await(child, "ready"));
  cr_expect_eq(objects_while_attached(child, pid, "a", "--no-scan", "make_garbage"), 1000);
  cr_expect_eq(objects_while_attached(child, pid, "b", "--no-python", "make_garbage"), 0);
  cr_expect_eq(objects_while_attached(child, pid, "c", "--no-scan", "trace"), 1000);
  cr_expect_eq(objects_while_attached(child, pid, "d", "--no-python", "make_garbage"), 0);
  cr_expect_eq(objects_while_attached(child, pid, "e", "--no-scan", "make_garbage"), 1000);
  assert_ok(child_finish(child));
}
