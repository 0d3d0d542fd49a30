/* Reserves 2 GiB, and touches two of its pages, which hold one block. Another block is lost. */
#include "truth.h"

#include <sys/mman.h>

SITE void keep_in_reservation(void) {
  char *reserved = mmap(NULL, 2048 * MiB, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(reserved != MAP_FAILED);
  reserved[0] = 1;
  *(void **)(reserved + 1234 * MiB) = filled(400);
}

SITE void drop(void) { filled(304); }

int main(void) {
  keep_in_reservation();
  drop();
  scrub_stack();
  return 0;
}
