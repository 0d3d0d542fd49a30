/* Recordings are private, follow no planted link, and hold none of the program's data. */
#include "harness/trace_builder.h"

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
  Arguments files =
      joined(files_matching(RECORDING "/*.lz4"), files_matching(RECORDING "/.[0-9]*"));
  cr_assert_eq(g_strv_length((char **)files), 2, "a trace and its buffers");
  for (; *files; files++) assert_private(*files);
  assert_ok(child_finish(server));
  /* Until now a keeper may have been writing the index. */
  assert_ok(HEAPLEDGER("summary", RECORDING));
  assert_private(RECORDING "/heapledger.index");
  for (files = files_matching(RECORDING "/*"); *files; files++) assert_private(*files);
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
                     "ln -s ../precious r/.$$.2.buffers && ln -s ../created r/$$.3.lz4");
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
  assert_ok(RUN("sh", "-c", "cat midway/.*.buffers >plain && lz4 -dc " RECORDING "/*.lz4 >>plain"));

  size_t size = 0;
  const char *plain = read_file("plain", &size);
  cr_assert(memmem(plain, size, "secretive", strlen("secretive")), "the search finds nothing");
  for (Arguments piece = ARGS("SECRET", "correct-", "battery"); *piece; piece++)
    cr_assert_null(memmem(plain, size, *piece, strlen(*piece)), "%s is recorded", *piece);
}

static void assert_file_lacks_secret(const char *path) {
  size_t size = 0;
  const char *bytes = read_file(path, &size);
  cr_assert_null(memmem(bytes, size, SECRET, strlen(SECRET)), "the secret is in %s", path);
}

static void assert_traces_lack_secret(void) {
  assert_ok(RUN("sh", "-c", "lz4 -dcm " RECORDING "/*.lz4 >plain && grep -qa -e --token plain"));
  assert_file_lacks_secret("plain");
}

Test(privacy, secrets_in_commands_reach_the_programs_but_not_the_files) {
  const char *script = "(PASSWORD=" SECRET " printenv PASSWORD); exec echo --token " SECRET " x";
  cr_assert_str_eq(assert_ok(RECORD("--", "sh", "-c", script)).out,
                   SECRET "\n--token " SECRET " x\n");
  assert_traces_lack_secret();
  assert_contains(HEAPLEDGER("summary", RECORDING, "--json").out, "echo --token '***' x");
}

Test(privacy, a_program_that_cannot_be_recorded_has_its_secrets_masked_too) {
  RECORD("--", program("subjects/static"), "--token", SECRET);
  assert_traces_lack_secret();
}

Test(privacy, secrets_in_an_older_recording_are_not_shown) {
  Trace *trace = trace_begin((TraceHeader){.pid = 10, .command = "job --token " SECRET " orders"});
  trace_allocate(trace, 0x1000, 64);
  trace_end(trace);
  assert_contains(HEAPLEDGER("summary", RECORDING).out, "job --token *** orders");
  assert_ok(HEAPLEDGER("html", RECORDING, "-o", "page"));
  assert_file_lacks_secret("page");
  for (Arguments name = ARGS("perfetto", "massif", "sqlite"); *name; name++) {
    assert_ok(HEAPLEDGER("export", RECORDING, "--format", *name, "-o", *name));
    assert_file_lacks_secret(*name);
  }
}
