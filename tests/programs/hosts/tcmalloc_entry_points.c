/* Calls the shared tcmalloc by its own names, while the C library serves malloc.
 *
 * needs: -Wl,--no-as-needed -lc -l:libtcmalloc_minimal.so.4
 * expect: live plain<main 10
 * expect: live prefixed<main 20
 * expect: live aligned<main 30
 */
#include "host.h"

void *tc_malloc(size_t size);
int tc_posix_memalign(void **result, size_t alignment, size_t size);
void tc_free(void *block);
void tc_free_sized(void *block, size_t size);

SITE(plain)

FRAME static void *prefixed(size_t size) { return keep(tc_malloc(size)); }

FRAME static void *aligned(size_t size) {
  void *block = NULL;
  CHECK(tc_posix_memalign(&block, 64, size) == 0);
  return block;
}

int main(void) {
  free(plain(100));
  tc_free_sized(prefixed(200), 200);
  tc_free(aligned(300));
  plain(10), prefixed(20), aligned(30);
}
