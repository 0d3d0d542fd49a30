/* A heap block with an unreadable guard in its middle. The scan must survive it, and find the
 * pointers on both sides.
 *
 * expect: keep_guarded  reachable  196608
 * expect: keep_before   reachable  144
 * expect: keep_after    reachable  272
 * expect: drop_block    lost       80
 * flags: -O1
 */
#include "truth.h"

#include <sys/mman.h>

#define PART (64 * KiB)

char *guarded;

SITE void keep_guarded(void) {
  guarded = used(aligned_alloc(PART, 3 * PART));
  memset(guarded, 0, 3 * PART);
  REQUIRE(mprotect(guarded + PART, PART, PROT_NONE) == 0);
}

SITE void keep_before(void) { ((void **)(guarded + PART))[-1] = filled(144); }
SITE void keep_after(void) { ((void **)(guarded + 2 * PART))[0] = filled(272); }
SITE void drop_block(void) { filled(80); }

int main(void) {
  keep_guarded();
  keep_before();
  keep_after();
  drop_block();
  scrub_stack();
  return 0;
}
