/* The only pointer to each block survives in freed memory: in the tcache, in a bin of the main
 * heap, and in a bin of a thread's arena. Freed memory keeps nothing alive.
 *
 * expect: orphan_in_tcache  lost       352
 * expect: orphan_in_bin     lost       448
 * expect: orphan_in_arena   lost       544
 * expect: keep_settings     reachable  208
 * flags: -O1
 */
#include "truth.h"

void *settings;

/* Word 8 lies beyond the links that free() writes into a block. */
SITE void store_then_free(void **holder, void *orphan) {
  holder[8] = orphan;
  free(used(holder));
}

SITE void **make_holder(size_t size) { return zeroed(size); }
SITE void orphan_in_tcache(void **holder) { store_then_free(holder, filled(352)); }
SITE void orphan_in_bin(void **holder) { store_then_free(holder, filled(448)); }
SITE void orphan_in_arena(void **holder) { store_then_free(holder, filled(544)); }
SITE void keep_settings(void) { settings = filled(208); }

static void *worker(void *unused) {
  orphan_in_arena(make_holder(4096));
  scrub_stack();
  return unused;
}

int main(void) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, worker, NULL) == 0);
  REQUIRE(pthread_join(thread, NULL) == 0);

  keep_settings();
  orphan_in_tcache(make_holder(128));
  orphan_in_bin(make_holder(4096));
  scrub_stack();
  return 0;
}
