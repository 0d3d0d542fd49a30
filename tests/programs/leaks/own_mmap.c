/* Blocks held only from memory that the program mapped itself, as a custom allocator or an
 * interpreter does. Unmapping a page loses what it held.
 *
 * expect: keep_in_writable   reachable  704
 * expect: keep_in_read_only  reachable  800
 * expect: keep_in_unmapped   lost       896
 * flags: -O1
 */
#include "truth.h"

#include <sys/mman.h>

#define PART (64 * KiB)

char *region;

SITE void keep_in_writable(void **part) { part[100] = filled(704); }
SITE void keep_in_unmapped(void **part) { part[200] = filled(896); }
SITE void keep_in_read_only(void **part) { part[300] = filled(800); }

int main(void) {
  region = mmap(NULL, 3 * PART, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(region != MAP_FAILED);

  keep_in_writable((void **)region);
  keep_in_unmapped((void **)(region + PART));
  keep_in_read_only((void **)(region + 2 * PART));

  REQUIRE(munmap(region + PART, PART) == 0);
  REQUIRE(mprotect(region + 2 * PART, PART, PROT_READ) == 0);
  scrub_stack();
  return 0;
}
