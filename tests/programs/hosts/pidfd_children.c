/* Children with an environment of their own, started by pidfd_spawn and pidfd_spawnp where glibc
 * has them, and else by posix_spawn. They must not seem to exist where it does not.
 *
 * expect: live in_child<main 165
 */
#include "host.h"

#include <dlfcn.h>
#include <spawn.h>

typedef __typeof__(posix_spawn) Spawn;
extern Spawn pidfd_spawn __attribute__((weak));

SITE(in_child)

static void start(Spawn *spawn, char *path) {
  char *arguments[] = {path, "child", NULL};
  char *environment[] = {"ROLE=child", NULL};
  int child;
  printf("%s\n", spawn ? "pidfd" : "posix");
  int error = spawn ? spawn(&child, path, NULL, NULL, arguments, environment) : ENOSYS;
  if (error == ENOSYS) error = posix_spawn(&child, path, NULL, NULL, arguments, environment);
  int status;
  CHECK(error == 0 && wait(&status) > 0 && status == 0);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    in_child(55);
    return !getenv("ROLE");
  }
  start(pidfd_spawn, argv[0]);
  start(dlsym(RTLD_DEFAULT, "pidfd_spawn"), argv[0]);
  start(dlsym(RTLD_DEFAULT, "pidfd_spawnp"), argv[0]);
}
