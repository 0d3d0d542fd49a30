/* Pools used at random, and wrongly too: they share names, overflow their backing, overlap, and
 * are backed by each other's blocks. The argument is a seed. */
#include "heapledger.h"
#include "truth.h"

enum { POOLS = 12, BLOCKS = 400, STEPS = 1500 };

static unsigned seed;

static unsigned below(unsigned limit) { return (unsigned)rand_r(&seed) % limit; }

int main(int argc, char **argv) {
  static const char *const names[] = {"a", "b", "a in malloc", "malloc", "free", "x/y", ""};
  static heapledger_heap heaps[POOLS + 1] = {HEAPLEDGER_MALLOC_HEAP};
  static char *blocks[BLOCKS];
  REQUIRE(argc == 2);
  seed = (unsigned)strtoul(argv[1], NULL, 10);
  for (unsigned i = 1; i <= POOLS; i++) {
    heapledger_category_declare(i, below(i), i % 3 ? names[below(7)] : "[malloc]");
    heaps[i] = heapledger_heap_create(names[below(7)], heaps[below(i)], below(i));
  }
  for (unsigned i = 0; i < BLOCKS; i++) blocks[i] = filled(1 + below(5000));
  for (unsigned step = 0; step < STEPS; step++) {
    heapledger_heap pool = heaps[1 + below(POOLS)];
    char *address = blocks[below(BLOCKS / 8)] + 16 * below(2);
    unsigned action = below(10);
    if (action < 6) heapledger_heap_allocate(pool, address, below(3000));
    if (action == 6) heapledger_heap_free(pool, address);
    if (action > 6) heapledger_heap_backing(pool, address);
    if (step % 200 == 199) heapledger_mark("step");
  }
  return 0;
}
