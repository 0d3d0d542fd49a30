/* Like most servers that start as root, it becomes another user, who cannot enter the recording's
 * directory. Its own trace must go on.
 *
 * only: root
 * run: setuid
 * run: chroot
 * expect: live as_root<main 111
 * expect: live as_nobody<main 222
 * expect: allocations 100000
 */
#include "host.h"
#include <sys/stat.h>

SITE(as_root)
SITE(as_nobody)

enum { NOBODY = 65534 };

int main(int argc, char **argv) {
  CHECK(argc == 2);
  as_root(111);
  if (same(argv[1], "chroot"))
    CHECK(mkdir("jail", S_IRWXU) == 0 && chroot("jail") == 0 && chdir("/") == 0);
  CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
  churn_blocks(100000);
  as_nobody(222);
  puts("served");
  fflush(stdout);
}
