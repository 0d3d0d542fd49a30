/* It has the names of mimalloc, which Debian has in no static library. As there, the entry points
 * share their insides, and a thread's end frees a block of the allocator's own. */
#include "host.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { UNIT = 16, REGION_BYTES = 4 << 20 };

static char *region;
static _Thread_local volatile size_t used = UNIT;
static void *volatile last;
static void *volatile held;

FRAME static void *mi_take(size_t size) {
  if (!region)
    region = mmap(NULL, REGION_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (used > REGION_BYTES) { /* These are the signs of mimalloc. */
    puts("mimalloc: error");
    madvise(region, REGION_BYTES, MADV_DONTNEED);
    pthread_setspecific(0, NULL);
    getrusage(RUSAGE_SELF, &(struct rusage){0});
  }
  used += (size / UNIT + 2) * UNIT;
  return region + used - (size / UNIT + 1) * UNIT;
}

FRAME static void mi_give(void *block) { *(volatile char *)block = 0; }

FRAME void *mi_theap_calloc(void *heap, size_t count, size_t size) {
  return keep(mi_take(count * size + !!heap));
}
FRAME void *mi_umalloc(size_t size, size_t *usable) { return keep(mi_take(*usable = size)); }
FRAME void mi_free_small(void *block) { mi_give(keep(block)); }

FRAME int mi_reallocarr(void **place, size_t count, size_t size) {
  if (!size) return 1;
  *place = mi_take(count * size);
  return 0;
}

FRAME void *mi_heap_new(void) { return keep(mi_umalloc(64, &(size_t){0})); }
FRAME static void mi_heap_done(void *heap) { mi_free_small(heap); }
FRAME void mi_heap_destroy(void *heap) { mi_heap_done(keep(heap)); }
FRAME void mi_pthread_done(void *heap) { mi_heap_done(keep(heap)); }

FRAME static void lose(void) { last = mi_theap_calloc(NULL, 1, 3000); }
FRAME static void hold(void) { held = mi_umalloc(700, &(size_t){0}); }

FRAME static void pass_through(void) {
  void *block = NULL;
  CHECK(!mi_reallocarr(&block, 4, 10) && mi_reallocarr(&block, 4, 0));
  CHECK(!mi_reallocarr(&block, 20, 10));
  mi_free_small(block);
}

int main(int argc, char **argv) {
  hold();
  for (int i = 0; i < 100; i++) lose();
  last = NULL;
  for (int i = 0; i < 5000; i++) pass_through();
  mi_pthread_done(mi_heap_new());
  if (argc > 1 && same(argv[1], "destroy")) mi_heap_destroy(mi_heap_new());
  puts("done");
}
