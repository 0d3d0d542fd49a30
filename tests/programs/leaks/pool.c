/* A pool's backing is held through the blocks that it handed out, and holds what they point at.
 *
 * expect: make_backing  reachable  65536
 * expect: keep_in_pool  reachable  304
 * expect: drop_block    lost       80
 * flags: -O1
 */
#include "heapledger.h"
#include "truth.h"

void **pooled;

SITE char *make_backing(void) { return (char *)zeroed(64 * KiB); }
SITE void keep_in_pool(void) { pooled[1] = filled(304); }
SITE void drop_block(void) { filled(80); }

SITE void fill_pool(void) {
  char *backing = make_backing();
  heapledger_heap pool = heapledger_heap_create("pool", HEAPLEDGER_MALLOC_HEAP, 0);
  heapledger_heap_backing(pool, backing);
  heapledger_heap_allocate(pool, backing + KiB, 64);
  heapledger_heap_allocate(pool, backing + 2 * KiB, 64);
  pooled = (void **)(backing + KiB);
}

int main(void) {
  fill_pool();
  keep_in_pool();
  drop_block();
  scrub_stack();
  return 0;
}
