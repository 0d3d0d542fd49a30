/* Recordings are private, follow no planted link, and hold none of the program's data. */
#include "harness/harness.h"

#include <sys/stat.h>

#define SECRET "correct-horse-battery-staple"

static void assert_private(const char *path) {
  struct stat status;
  cr_assert_eq(stat(path, &status), 0);
  cr_assert_eq(status.st_mode & (S_IRWXG | S_IRWXO), 0, "%s has mode %o", path, status.st_mode);
}

static void assert_recorded_privately(Arguments command) {
  umask(0);
  Child *server = child_start(command);
  child_await(server, "ready");
  assert_private(RECORDING);
  cr_assert_eq(count_files(RECORDING "/*"), 2, "a trace and its buffers");
  for (Arguments file = files_matching(RECORDING "/*"); *file; file++) assert_private(*file);
  assert_ok(child_finish(server));
}

Test(privacy, modes_under_record) {
  assert_recorded_privately(RECORD_ARGS("--", program("subjects/server")));
}

Test(privacy, modes_under_the_bare_preload) {
  assert_recorded_privately(PRELOAD_ARGS(program("subjects/server")));
}

Test(privacy, exports_and_the_page_are_as_private_as_the_recording) {
  umask(0);
  assert_ok(RECORD("--", program("workflow/shop")));
  for (Arguments name = ARGS("perfetto", "pprof", "massif", "folded", "sqlite"); *name; name++) {
    assert_ok(HEAPLEDGER("export", RECORDING, "--format", *name, "-o", *name));
    assert_private(*name);
  }
  assert_ok(HEAPLEDGER("html", RECORDING, "-o", "page"));
  assert_private("page");
}

/* The shell knows the pid that the program will have, as someone who guesses it would. */
static void run_after_planting(const char *script) {
  write_file("precious", "untouched");
  assert_ok(run_command(joined(ARGS("sh", "-c", formatted("%s && exec \"$@\"", script), "sh"),
                               ARGS("env", preload_variable(RECORDER_PATH), "true"))));
  cr_assert_str_eq(read_file("precious", NULL), "untouched");
}

Test(privacy, links_at_the_file_names_are_not_followed) {
  run_after_planting("export HEAPLEDGER_OUTPUT=r && mkdir r && ln -s ../precious r/$$.1.lz4 && "
                     "ln -s ../precious r/$$.2.buffers && ln -s ../created r/$$.3.lz4");
  cr_assert_eq(count_files("created"), 0);
}

Test(privacy, link_at_the_default_name_is_not_followed) {
  run_after_planting("mkdir elsewhere && ln -s elsewhere heapledger.true.$$");
  cr_assert_eq(count_files("elsewhere/*"), 0);
}

Test(privacy, no_environment_and_no_block_contents) {
  g_setenv("SECRET", SECRET, true);
  Child *child = child_start(RECORD_ARGS("--", program("subjects/secretive")));
  child_await(child, "ready");
  assert_ok(RUN("cp", "-r", RECORDING, "midway"));
  assert_ok(child_finish(child));
  assert_ok(RUN("sh", "-c", "cat midway/*.buffers >plain && lz4 -dc " RECORDING "/*.lz4 >>plain"));

  size_t size = 0;
  const char *plain = read_file("plain", &size);
  cr_assert(memmem(plain, size, "secretive", strlen("secretive")), "the search finds nothing");
  for (Arguments piece = ARGS("SECRET", "correct-", "battery"); *piece; piece++)
    cr_assert_null(memmem(plain, size, *piece, strlen(*piece)), "%s is recorded", *piece);
}
