/* An allocator that is built into a program or a library is recorded exactly, or is left alone with
 * the reason. The hosts builtin_* and *_entry_points try each kind of entry point. */
#include "harness/harness.h"

/* What use_allocator() in tests/programs/allocators/subject.h does. */
enum { LOST_BYTES = 100 * 3000, HELD_BYTES = 700, ALLOCATIONS = 10101, FEW = 20 };

static int64_t bytes_judged(json_t *leaks, const char *verdict, const char *caller) {
  int64_t bytes = 0;
  size_t index = 0;
  json_t *site = NULL;
  json_array_foreach(json_at(leaks, "sites"), index, site) {
    if (strcmp(string_at(site, "verdict"), verdict) == 0 &&
        strcmp(string_at(site, "stack.0.function"), caller) == 0)
      bytes += integer_at(site, "bytes");
  }
  return bytes;
}

/* A shell that became the subject has a smaller peak. */
static json_t *subject_in(json_t *summary) { return json_at(summary, "processes.0"); }

static void assert_exact(Outcome outcome) {
  cr_assert_str_eq(assert_ok(outcome).out, "done\n");
  json_t *summary = REPORT("summary", RECORDING);
  cr_assert(is_complete(summary), "%s", warnings_of(summary));
  json_t *process = subject_in(summary);
  cr_assert_eq(integer_at(process, "unmatched_frees") + integer_at(process, "overlaps"), 0);
  cr_assert_leq(llabs(integer_at(process, "allocations") - ALLOCATIONS), FEW);

  json_t *leaks = REPORT("leaks", "--limit", "0", RECORDING);
  cr_assert_eq(bytes_judged(leaks, "lost", "lose"), LOST_BYTES);
  cr_assert_eq(bytes_judged(leaks, "reachable", "hold"), HELD_BYTES);
  assert_ok(RUN("rm", "-r", RECORDING));
}

static void assert_missed(const char *reason) {
  json_t *summary = REPORT("summary", RECORDING);
  cr_assert_not(is_complete(summary));
  assert_contains(warnings_of(summary), reason);
  cr_assert_str_neq(string_at(REPORT("leaks", RECORDING), "status"), "clear");
  assert_ok(RUN("rm", "-r", RECORDING));
}

static void assert_left_alone(Outcome outcome, const char *reason) {
  cr_assert_str_eq(assert_ok(outcome).out, "done\n");
  assert_missed(reason);
}

/* Copies a program and its libraries here. */
static void copy_here(const char *name) {
  g_autofree char *directory = g_path_get_dirname(program(name));
  assert_ok(RUN("cp", "-R", formatted("%s/.", directory), "."));
}

Test(allocators, is_recorded_however_it_is_started) {
  const char *path = program("allocators/jemalloc_inside");
  assert_exact(RECORD("--", path));
  assert_exact(PRELOAD("sh", "-c", "exec env -i \"$0\"", path));
}

Test(allocators, moves_awkward_instructions_and_keeps_registers) {
  assert_exact(RECORD("--", program("allocators/home_made")));
  copy_here("allocators/home_made");
  assert_ok(RUN("objcopy", "--strip-debug", "home_made"));
  assert_exact(RECORD("--", "./home_made"));
  assert_ok(RECORD("--free-stacks", "--", "./home_made", "100000"));
}

Test(allocators, in_a_library_under_any_prefix) {
  copy_here("allocators/in_library");
  assert_exact(RECORD("--", "./in_library"));
  assert_ok(RUN("objcopy", "--redefine-sym=malloc=je_malloc", "--redefine-sym=free=_rjem_free",
                "--redefine-sym=calloc=_rjem_calloc.llvm.123", "libstore.so"));
  assert_exact(RECORD("--", "./in_library"));
}

Test(allocators, in_a_library_that_is_loaded_later) {
  const char *library = g_strchomp((char *)RUN("cc", "-print-file-name=libmimalloc.so").out);
  if (library[0] != '/') cr_skip_test("libmimalloc.so is not installed");
  assert_ok(RUN("cp", library, "plugin.so"));
  assert_left_alone(RECORD("--", program("allocators/in_library"), "./plugin.so"),
                    "mimalloc in plugin.so was left alone, because it was loaded by dlopen");
}

Test(allocators, stripped_needs_its_debug_file) {
  copy_here("allocators/in_library");
  assert_ok(RUN("objcopy", "--only-keep-debug", "libstore.so", "symbols"));
  assert_ok(RUN("objcopy", "--strip-all", "--add-gnu-debuglink=symbols", "libstore.so"));
  assert_exact(RECORD("--", "./in_library"));
  assert_ok(RUN("cp", "in_library", "symbols"));
  assert_left_alone(RECORD("--", "./in_library"), "jemalloc in libstore.so was left alone");
}

Test(allocators, samples_each_call_once) {
  for (Arguments name = ARGS("allocators/home_made", "hosts/malloc_wrapper"); *name; name++) {
    assert_ok(RECORD("--", program(*name)));
    int64_t all = integer_at(subject_in(REPORT("summary", RECORDING)), "allocated_bytes");
    assert_ok(RUN("rm", "-r", RECORDING));
    g_setenv("HEAPLEDGER_SAMPLE_SEED", "1", true);
    assert_ok(RECORD("--sample", "512", "--", program(*name)));
    json_t *process = subject_in(REPORT("summary", RECORDING));
    cr_expect_float_eq((double)integer_at(process, "allocated_bytes") / all, 1, 0.25, "%s", *name);
    cr_expect_eq(integer_at(process, "unmatched_frees") + integer_at(process, "overlaps"), 0);
    assert_ok(RUN("rm", "-r", RECORDING));
  }
}

Test(allocators, one_function_that_cannot_be_diverted_stops_all) {
  static const char *const cases[][2] = {
      {"too_short", "valloc is too short"},
      {"has_loop", "valloc has a jump into its first bytes"},
      {"loops_to_start", "valloc has a jump into its first bytes"},
      {"has_side_door", "valloc has a jump into its first bytes"},
      {"has_second_name", "second_name starts in the first bytes of valloc"},
      {"is_chosen", "valloc is an indirect function"},
      {"calls_pointer", "valloc starts with an instruction that cannot be moved"}};
  copy_here("allocators/home_made");
  const char *symbols = assert_ok(RUN("nm", "home_made")).out;
  assert_contains(symbols, cases[0][0]);
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    if (!strstr(symbols, cases[i][0])) continue; /* It cannot happen on this CPU. */
    assert_ok(RUN("objcopy", "--redefine-sym", formatted("%s=valloc", cases[i][0]), "home_made",
                  "renamed"));
    assert_left_alone(RECORD("--", "./renamed"), cases[i][1]);
  }
}

Test(allocators, inlined_entry_points_would_be_missed) {
  assert_left_alone(RECORD("--", program("allocators/inlined")), "free is inlined in main");
  assert_ok(RUN("objcopy", "--strip-debug", program("allocators/inlined"), "plain"));
  assert_left_alone(RECORD("--", "./plain"), "free may be inlined in main");
  /* To the planner, this is a function of the program's with a copy of free in it. */
  assert_ok(RUN("objcopy", "--redefine-sym=free=drop_reply", "--strip-symbol=__libc_free",
                program("allocators/jemalloc_inside"), "renamed"));
  assert_left_alone(RECORD("--", "./renamed"), "an entry point is inlined in");
}

Test(allocators, reads_no_arguments_that_lto_may_have_dropped) {
  require_command("clang++");
  assert_ok(RUN("clang++", "-xc", "-O2", "-flto", "-fno-builtin", "-D_GNU_SOURCE",
                "-DBUILD_DIR=\".\"", "-I", SOURCE_DIR "/tests/programs",
                SOURCE_DIR "/tests/programs/allocators/like_mimalloc.c"));
  assert_left_alone(RECORD("--", "./a.out"), "LTO may have changed the arguments of mi_");
}

Test(allocators, knows_the_entry_points_of_mimalloc_3) {
  assert_exact(RECORD("--", program("allocators/like_mimalloc")));
}

Test(allocators, a_heap_that_is_destroyed_unlisted_is_said_to_be_missed) {
  assert_left_alone(RECORD("--", program("allocators/like_mimalloc"), "destroy"),
                    "-Wl,-u,mi_heap_visit_blocks");
}

Test(allocators, a_thread_is_out_of_a_call_that_never_returned) {
  for (Arguments way = ARGS("throw", "jump"); *way; way++) {
    assert_ok(RECORD("--", program("hosts/mimalloc_no_return"), *way));
    json_t *sites = json_at(REPORT("top", RECORDING, "--at", "snapshot:1"), "sites");
    cr_expect_eq(sum_matching(sites, "dropped<main", "bytes"), 300, "%s", *way);
    assert_ok(RUN("rm", "-r", RECORDING));
  }
}

Test(allocators, a_block_stays_sampled_if_its_resize_throws) {
  assert_ok(RECORD("--sample", "1", "--", program("hosts/mimalloc_no_return"), "throw"));
  json_t *sites = json_at(REPORT("top", RECORDING, "--by", "live"), "sites");
  cr_expect_eq(sum_matching(sites, "dropped", "bytes"), 0);
  cr_expect_eq(sum_matching(sites, "kept<main", "bytes"), 700);
}

Test(allocators, obeys_a_ban_on_writable_code) {
  const char *path = program("allocators/home_made");
  for (Arguments action = ARGS("deny", "kill"); *action; action++)
    assert_left_alone(
        run_command(joined(ARGS(program("allocators/confine"), *action), PRELOAD_ARGS(path))),
        "does not let it change its code");
}

Test(allocators, follows_no_plan_that_it_could_not_wait_for) {
  assert_left_alone(run_command(joined(ARGS(program("allocators/confine"), "hurried"),
                                       PRELOAD_ARGS(program("allocators/home_made")))),
                    "it cannot wait for a process");
}

Test(allocators, starts_no_process_where_that_would_be_fatal) {
  assert_left_alone(
      RECORD("--", program("allocators/confine"), "alone", program("allocators/home_made")),
      "a seccomp filter forbids a new process");
}

Test(allocators, starts_no_process_that_would_be_a_namespaces_init) {
  if (RUN("unshare", "--pid", "true").status) cr_skip_test("namespaces are denied");
  assert_left_alone(RECORD("--", "unshare", "--pid", program("allocators/home_made")),
                    "it is about to start a new pid namespace");
}

Test(allocators, no_patch_leaves_the_code_alone_in_children_too) {
  assert_left_alone(RECORD("--no-patch", "--", "env", "-i", program("allocators/home_made")),
                    "--no-patch was given");
}

Test(allocators, one_that_is_written_in_rust_is_said_to_be_missed) {
  assert_ok(RUN("objcopy", "--strip-all", program("allocators/like_rust"), "stripped"));
  assert_left_alone(RECORD("--", "./stripped"), "the #[global_allocator] in stripped");
}

static void assert_missed_by(const char *command, const char *name, const char *reason) {
  Child *child = child_start(ARGS(program(name), "wait"));
  assert_ok(HEAPLEDGER(command, formatted("%ld", child_await(child, "ready")), "-o", RECORDING));
  assert_ok(child_finish(child));
  assert_missed(reason);
}

Test(allocators, of_a_process_that_is_running_already_is_said_to_be_missed) {
  require_snapshots();
  for (Arguments command = ARGS("snapshot", "attach"); *command; command++) {
    assert_missed_by(*command, "allocators/in_library", "jemalloc in libstore.so");
    assert_missed_by(*command, "allocators/like_rust", "#[global_allocator]");
  }
}

static Outcome preload_copy(const char *path) {
  return RUN("env", "HEAPLEDGER_OUTPUT=" RECORDING, "LD_PRELOAD=./libheapledger.so", path);
}

Test(allocators, needs_a_plan_of_the_very_file) {
  const char *path = program("allocators/jemalloc_inside");
  assert_ok(RUN("cp", RECORDER_PATH, "."));
  assert_left_alone(preload_copy(path), "heapledger-plan is not installed");

  assert_ok(RUN("ln", "-s", program("allocators/home_made"), "other"));
  assert_ok(RUN("ln", "-s", BINARY_DIR "/heapledger-plan", "planner"));
  write_file("heapledger-plan", "#!/bin/sh\nexec ./planner other 1 \"$3\"\n");
  assert_ok(RUN("chmod", "+x", "heapledger-plan"));
  assert_left_alone(preload_copy(path), "its code in memory is not that of its file");
}

Test(allocators, what_tcmalloc_drops_as_it_starts_is_no_leak) {
  if (RUN("c++", "-shared", "-l:libtcmalloc_minimal.so.4").status)
    cr_skip_test("tcmalloc is not installed");
  write_file("clean.c", "#include <stdlib.h>\nint main() { free(malloc(1)); }\n");
  for (Arguments library = ARGS("-l:libtcmalloc_minimal.so.4", "-l:libtcmalloc_minimal.a");
       *library; library++) {
    assert_ok(RUN("c++", "-fno-builtin", "clean.c", *library, "-pthread"));
    assert_ok(RECORD("./a.out"));
    cr_assert_str_eq(string_at(REPORT("leaks", RECORDING), "status"), "clear");
    assert_ok(RUN("rm", "-r", RECORDING));
  }
}
