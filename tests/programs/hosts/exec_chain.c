/* One process, three images. Each ends with blocks of its own, and each first tries an exec that
 * fails. The second run passes on an empty environment, as `env -i` does.
 *
 * run: inherited -> 7
 * run: empty -> 7
 * expect: live first_image 111
 * expect: live second_image 222
 * expect: live third_image 333
 * expect: live after_failed_exec 20
 * expect: live freed_before_exec 0
 */
#include "host.h"

SITE(first_image)
SITE(second_image)
SITE(third_image)
SITE(after_failed_exec)
SITE(freed_before_exec)

static void become(char *stage, char **argv) {
  char *arguments[] = {argv[0], argv[1], stage, NULL};
  char *empty[] = {NULL};
  char **environment = same(argv[1], "empty") ? empty : environ;

  void *block = freed_before_exec(900);
  CHECK(execve("./no-such-program", arguments, environment) == -1 && errno == ENOENT);
  after_failed_exec(10);
  free(block);

  printf("becoming the %s image\n", stage);
  fflush(stdout);
  execve(argv[0], arguments, environment);
  exit(1);
}

int main(int argc, char **argv) {
  if (argc == 2) {
    first_image(111);
    become("second", argv);
  } else if (same(argv[2], "second")) {
    second_image(222);
    become("third", argv);
  }
  third_image(333);
  return 7;
}
