/* popen, system and posix_spawnp after the program has cleared its environment and left its
 * directory. glibc starts these children by calls of its own that no preload sees.
 *
 * run: popen
 * run: system
 * run: posix_spawnp
 * run: script
 * expect: live in_child<main 55
 * expect: live afterwards<main 111
 */
#include "host.h"
#include <spawn.h>
#include <sys/stat.h>

SITE(in_child)
SITE(afterwards)

#define CHILD "exec shell_children as child"

static int by_popen(void) {
  char line[64];
  FILE *output = popen(CHILD, "r");
  CHECK(output && fgets(line, sizeof line, output));
  printf("it said %s", line);
  return WEXITSTATUS(pclose(output));
}

static int by_spawn(char *file) {
  pid_t child = 0;
  char *arguments[] = {file, "as", "child", NULL};
  CHECK(posix_spawnp(&child, "no-such-program", NULL, NULL, arguments, environ) == ENOENT);
  CHECK(posix_spawnp(&child, file, NULL, NULL, arguments, environ) == 0);
  return wait_for(child);
}

static int by_script(void) {
  FILE *script = fopen("script", "w");
  CHECK(script && fputs("#!/bin/sh\n" CHILD "\n", script) >= 0 && fclose(script) == 0);
  CHECK(chmod("script", S_IRWXU) == 0);
  return by_spawn("./script");
}

int main(int argc, char **argv) {
  if (argc == 3) {
    in_child(55);
    puts("hello");
    return 3;
  }
  CHECK(mkdir("elsewhere", S_IRWXU) == 0 && chdir("elsewhere") == 0);
  CHECK(clearenv() == 0 && setenv("PATH", BUILD_DIR, 1) == 0);
  if (same(argv[1], "popen")) CHECK(by_popen() == 3);
  if (same(argv[1], "system")) CHECK(WEXITSTATUS(system(CHILD)) == 3);
  if (same(argv[1], "posix_spawnp")) CHECK(by_spawn("shell_children") == 3);
  if (same(argv[1], "script")) CHECK(by_script() == 3);
  afterwards(111);
}
