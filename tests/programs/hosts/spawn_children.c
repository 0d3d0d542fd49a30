/* Children started by vfork, posix_spawn and system. Until they exec or exit they share the
 * parent's memory, so whatever a tracer does on their behalf, it does to the parent.
 *
 * expect: live before_children<main 111
 * expect: live after_children<main 444
 * expect: live in_child<main 165
 * expect: live between_children 0
 */
#include "host.h"
#include <spawn.h>

SITE(before_children)
SITE(between_children)
SITE(after_children)
SITE(in_child)

FRAME static int by_vfork(const char *path, char **arguments) {
  pid_t child = vfork();
  if (child == 0) {
    execv(path, arguments);
    _exit(127);
  }
  return wait_for(child);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    in_child(55);
    return 3;
  }
  char *arguments[] = {argv[0], "child", NULL};
  before_children(111);

  for (int i = 0; i < 50; i++) {
    void *block = between_children(200);
    CHECK(by_vfork("./no-such-program", arguments) == 127);
    free(block);
  }
  printf("vfork: %d\n", by_vfork(argv[0], arguments));

  pid_t child;
  CHECK(posix_spawn(&child, argv[0], NULL, NULL, arguments, environ) == 0);
  printf("posix_spawn: %d\n", wait_for(child));

  setenv("SELF", argv[0], 1);
  int status = system("\"$SELF\" child");
  printf("system: %d\n", WEXITSTATUS(status));

  after_children(444);
}
