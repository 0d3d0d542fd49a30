/* Maps shared memory, and touches a quarter of it. */
#include "truth.h"

#include <sys/mman.h>

int main(void) {
  disable_huge_pages();
  filled(100); /* With no block left there is no scan at exit. */
  char *pages = mmap(NULL, 4 * MiB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE(pages != MAP_FAILED);
  used(memset(pages, 1, MiB));
  return 0;
}
