/* An installed tree works wherever it is moved to, and its manual and completion follow the CLI. */
#include "harness/harness.h"

#define PREFIX "moved"

static void install(void) {
  assert_ok(RUN("cmake", "--install", BINARY_DIR "/scripts/packaging", "--prefix", "first"));
  assert_ok(RUN("mv", "first", PREFIX));
}

TestSuite(install, .init = install);

Test(install, finds_its_own_recorder) {
  assert_ok(RUN("ln", "-s", PREFIX "/bin/heapledger", "link"));
  Outcome outcome = RUN("./link", "record", "-o", RECORDING, "--", "cat", "/proc/self/maps");
  assert_contains(assert_ok(outcome).out, "/" PREFIX "/lib");
  cr_assert(is_complete(REPORT("summary", RECORDING)));
}

Test(install, cmake_and_pkg_config_find_it) {
  write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\n"
                               "project(user C)\n"
                               "find_package(heapledger 0.1 REQUIRED)\n"
                               "find_package(PkgConfig REQUIRED)\n"
                               "pkg_check_modules(API REQUIRED IMPORTED_TARGET heapledger)\n"
                               "add_executable(by_cmake user.c)\n"
                               "target_link_libraries(by_cmake heapledger::api)\n"
                               "add_executable(by_pkg_config user.c)\n"
                               "target_link_libraries(by_pkg_config PkgConfig::API)\n");
  write_file("user.c", "#include <heapledger.h>\nint main(void) { return 0; }\n");
  assert_ok(RUN("cmake", "-B", "build",
                formatted("-DCMAKE_PREFIX_PATH=%s/" PREFIX, scratch_directory())));
  assert_ok(RUN("cmake", "--build", "build"));
}

Test(install, manual_has_commands_and_their_options) {
  const char *manual = read_file(PREFIX "/share/man/man1/heapledger.1", NULL);
  for (Arguments part = ARGS(".SH RECORD", "no\\-scan", ".SH TOP", "\\-\\-by"); *part; part++)
    assert_contains(manual, *part);
}

static const char *completions(Arguments words) {
  const char *script = "source " PREFIX "/share/bash-completion/completions/heapledger; "
                       "COMP_WORDS=(\"$0\" \"$@\"); COMP_CWORD=$#; "
                       "_heapledger \"$0\" \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; "
                       "echo \"${COMPREPLY[@]}\"";
  return assert_ok(run_command(joined(ARGS("bash", "-c", script, HEAPLEDGER_PATH), words))).out;
}

Test(install, completes_commands_options_and_values) {
  cr_assert_str_eq(completions(ARGS("summ")), "summary\n");
  cr_assert_str_eq(completions(ARGS("record", "--no-s")), "--no-scan\n");
  cr_assert_str_eq(completions(ARGS("top", "--by", "te")), "temporary\n");
  cr_assert_str_eq(completions(ARGS("check", "--format", "m")), "markdown\n");
  cr_assert_str_eq(completions(ARGS("record", "--", "ls", "--no-s")), "\n");
}
