/* Reading a page that MADV_GUARD_INSTALL guards is fatal, although its mapping is readable. A
 * process that is not dumpable, or has changed its user, has no pagemap to tell it which those are.
 *
 * expect: keep_between_guards  reachable  800
 * expect: drop                 lost       304
 * flags: -O1
 */
#include "truth.h"

#include <sys/mman.h>

enum { GUARD_INSTALL = 102, PAGE = 4096, NOBODY = 65534 };

static _Alignas(PAGE) void *globals[3][PAGE / sizeof(void *)];

SITE void keep_between_guards(void *pages) {
  *(void **)((char *)pages + PAGE) = filled(400);
  for (int i = 0; i <= 2; i += 2)
    REQUIRE(madvise((char *)pages + i * PAGE, PAGE, GUARD_INSTALL) == 0 || errno == EINVAL);
}

SITE void drop(void) { filled(304); }

int main(void) {
  keep_between_guards(globals);
  keep_between_guards(
      mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  drop();
  REQUIRE(getuid() != 0 || setuid(NOBODY) == 0);
  REQUIRE(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0);
  scrub_stack();
  return 0;
}
