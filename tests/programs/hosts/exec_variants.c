/* Every exec function, called on a second thread while a third allocates, after clearenv. The new
 * image must be traced, and must get the variable that it was given.
 *
 * run: execl
 * run: execlp
 * run: execle
 * run: execv
 * run: execvp
 * run: execve
 * run: execvpe
 * run: fexecve
 * run: execveat
 * expect: live old_image<replace_image 111
 * expect: live new_image<main 222
 */
#include "host.h"
#include "old_glibc.h"
#include <fcntl.h>

SITE(old_image)
SITE(new_image)

static void *keep_busy(void *unused) {
  for (;;) churn_blocks(100);
  return unused;
}

FRAME static void *replace_image(void *argv) {
  char *self = ((char **)argv)[0], *way = ((char **)argv)[1];
  char *arguments[] = {self, way, "again", NULL}, *environment[] = {"GIVEN=explicitly", NULL};
  old_image(111);
  if (same(way, "execl")) execl(self, self, way, "again", NULL);
  if (same(way, "execlp")) execlp("exec_variants", self, way, "again", NULL);
  if (same(way, "execle")) execle(self, self, way, "again", NULL, environment);
  if (same(way, "execv")) execv(self, arguments);
  if (same(way, "execvp")) execvp("exec_variants", arguments);
  if (same(way, "execve")) execve(self, arguments, environment);
  if (same(way, "execvpe")) execvpe("exec_variants", arguments, environment);
  if (same(way, "fexecve")) fexecve(open(self, O_RDONLY | O_CLOEXEC), arguments, environment);
  if (same(way, "execveat"))
    execveat(open(BUILD_DIR, O_PATH | O_CLOEXEC), "exec_variants", arguments, environment, 0);
  exit(1);
}

int main(int argc, char **argv) {
  if (argc == 3) {
    new_image(222);
    printf("%s: given %s\n", argv[1], getenv("GIVEN"));
    return 0;
  }
  CHECK(clearenv() == 0 && setenv("GIVEN", "by environ", 1) == 0);
  CHECK(setenv("PATH", "/no/such/place:" BUILD_DIR, 1) == 0);
  start_thread(keep_busy, NULL);
  pthread_join(start_thread(replace_image, argv), NULL);
}
