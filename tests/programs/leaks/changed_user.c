/* A daemon that has changed its user may no longer open its own memory in /proc.
 *
 * expect: keep_settings  reachable  208
 * expect: drop_block     lost       80
 * flags: -O1
 */
#include "truth.h"

enum { NOBODY = 65534 };

void *settings;

SITE void keep_settings(void) { settings = filled(208); }
SITE void drop_block(void) { filled(80); }

int main(void) {
  REQUIRE(getuid() != 0 || setuid(NOBODY) == 0);
  REQUIRE(prctl(PR_SET_DUMPABLE, 0) == 0);
  keep_settings();
  drop_block();
  scrub_stack();
  return 0;
}
