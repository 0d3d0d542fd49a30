/* Where brk fails, glibc maps the main heap in pieces. Freed memory in those is no root.
 *
 * expect: make_row  lost       3000000
 * expect: keep_row  reachable  3000000
 */
#include "truth.h"

#include <sys/mman.h>

enum { TABLES = 30, ROWS = 100, FIRST_ROW = 8 };
static void *kept;

SITE void *make_row(void) { return filled(1000); }
SITE void keep_row(void) { push(&kept, 1000); }

SITE void drop_tables(void) {
  void **tables[TABLES];
  for (int i = 0; i < TABLES; i++) {
    tables[i] = zeroed(1000);
    for (int row = 0; row < ROWS; row++) {
      tables[i][FIRST_ROW + row] = make_row();
      keep_row();
    }
  }
  for (int i = 0; i < TABLES; i++) free(used(tables[i]));
}

int main(void) {
  free(filled(100));
  char *end = sbrk(0);
  REQUIRE(mmap(end + (-(size_t)end & 4095), 4096, PROT_NONE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != MAP_FAILED);
  drop_tables();
  scrub_stack();
  return 0;
}
