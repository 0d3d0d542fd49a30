/* A program that the recorder cannot see into runs as usual, and never gets a clean bill of health.
 */
#include "harness/harness.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { HELLO_STATUS = 3, NOBODY = 65534 };

static void assert_missed(Arguments command, const char *cause) {
  Outcome outcome = assert_status(run_command(joined(RECORD_ARGS("--"), command)), HELLO_STATUS);
  cr_assert_str_eq(outcome.out, "hello\n");

  json_t *summary = REPORT("summary", RECORDING);
  cr_assert_not(is_complete(summary), "%s is called complete", command[0]);
  assert_contains(warnings_of(summary), cause);
  assert_contains(warnings_of(REPORT("top", RECORDING)), cause);
  assert_ok(RUN("rm", "-r", RECORDING));
}

/* The program is started by `record`, by exec, and as a child. */
static void assert_always_missed(const char *path, const char *cause) {
  if (RUN("env", path).status != HELLO_STATUS) cr_skip_test("this machine cannot run %s", path);
  assert_missed(ARGS(path), cause);
  assert_missed(ARGS("env", path), cause);
  assert_missed(ARGS("sh", "-c", "\"$0\"; exit $?", path), cause);
}

Test(untraceable, static_program) { assert_always_missed(program("subjects/static"), "static"); }
Test(untraceable, static_pie) { assert_always_missed(program("subjects/static_pie"), "static"); }
Test(untraceable, other_abi) { assert_always_missed(program("subjects/i386"), "32-bit"); }
Test(untraceable, asan) { assert_always_missed(program("subjects/asan"), "anitizer"); }

Test(untraceable, setuid_program) {
  struct statvfs volume;
  cr_assert_eq(statvfs(scratch_directory(), &volume), 0);
  if (geteuid() != 0) cr_skip_test("only root can make a program setuid to another user");
  if (volume.f_flag & ST_NOSUID) cr_skip_test("the scratch directory is mounted nosuid");

  assert_ok(RUN("cp", program("subjects/hello"), "hello"));
  cr_assert(chown("hello", NOBODY, NOBODY) == 0 && chmod("hello", S_ISUID | S_IRWXU) == 0);
  assert_always_missed("./hello", "setuid");
}
