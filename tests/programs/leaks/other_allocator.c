/* Under jemalloc too, freed memory and the allocator's own tables hold nothing.
 *
 * expect: keep_settings  reachable  208
 * expect: drop_block     lost       80
 * expect: drop_large     lost       1048576
 * expect: orphan         lost       352
 * flags: -O1
 * needs: -l:libjemalloc.so.2
 */
#include "truth.h"

void *settings;

SITE void keep_settings(void) { settings = filled(208); }
SITE void drop_block(void) { filled(80); }
SITE void drop_large(void) { filled(1 * MiB); }
SITE void *orphan(void) { return filled(352); }

SITE void free_the_holder(void) {
  void **holder = zeroed(4096);
  holder[8] = orphan();
  free(used(holder));
}

int main(void) {
  keep_settings();
  drop_block();
  drop_large();
  free_the_holder();
  scrub_stack();
  return 0;
}
