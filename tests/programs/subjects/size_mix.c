/* Sites of known totals, from tiny blocks to ones far above the sampling interval, on two threads.
 */
#include "host.h"

SITE(tiny_blocks)
SITE(medium_blocks)
SITE(huge_blocks)
SITE(short_lived)

FRAME static void *regrown(void *block, size_t size) { return keep(realloc(block, size)); }

static void *work(void *unused) {
  for (int i = 0; i < 250000; i++) {
    tiny_blocks(24);
    free(short_lived(100));
    if (i % 100 == 0) medium_blocks(3000);
    if (i % 50 == 0) regrown(regrown(short_lived(10), 5000), 800);
    if (i % 50000 == 0) huge_blocks(1000000);
  }
  return unused;
}

int main(void) {
  pthread_join(start_thread(work, NULL), NULL);
  work(NULL);
}
