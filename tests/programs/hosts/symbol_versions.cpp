/* glibc has two versions of these functions, and each caller must get the one that it was linked
 * with. The old posix_spawn hands a file with no "#!" to the shell, and the old quick_exit runs the
 * destructors of thread-local objects.
 *
 * run: old
 * run: new
 * expect: live before_exit<main 111
 */
#include "glibc_versions.h"
#include "host.h"

#include <fcntl.h>
#include <spawn.h>

extern "C" {
decltype(posix_spawn) old_posix_spawn, old_posix_spawnp;
void old_quick_exit(int status);
}
__asm__(".symver old_posix_spawn, posix_spawn@" SPAWN_OLD_VERSION);
__asm__(".symver old_posix_spawnp, posix_spawnp@" SPAWN_OLD_VERSION);
__asm__(".symver old_quick_exit, quick_exit@" QUICK_EXIT_OLD_VERSION);

SITE(before_exit)

struct Farewell {
  ~Farewell() { dprintf(STDOUT_FILENO, "destroyed\n"); }
};

static void spawn_script(decltype(posix_spawn) *spawn, int expected_error) {
  char path[] = "./script";
  char *arguments[] = {path, nullptr};
  pid_t child;
  CHECK(spawn(&child, path, nullptr, nullptr, arguments, environ) == expected_error);
  CHECK(expected_error || wait_for(child) == 7);
}

int main(int argc, char **argv) {
  bool old = argc > 1 && strcmp(argv[1], "old") == 0;
  int error = old && strcmp(SPAWN_OLD_VERSION, SPAWN_VERSION) != 0 ? 0 : ENOEXEC;
  int script = open("script", O_WRONLY | O_CREAT, 0700);
  CHECK(dprintf(script, "exit 7\n") > 0 && close(script) == 0);
  spawn_script(old ? old_posix_spawn : posix_spawn, error);
  spawn_script(old ? old_posix_spawnp : posix_spawnp, error);
  before_exit(111);
  thread_local Farewell farewell;
  (old ? old_quick_exit : quick_exit)(0);
}
