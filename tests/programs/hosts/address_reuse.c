/* Four threads share one arena with no caches, so an address freed by one is at once given to
 * another. The release must be ordered before the reuse. With realloc, one call releases and
 * acquires.
 *
 * env: GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1
 * run: free
 * run: realloc
 * expect: live survivor<work 25600
 * expect: live passed_on 0
 * expect: live grow 0
 * expect: allocations 400000
 */
#include "host.h"
#include <stdatomic.h>

SITE(passed_on)
SITE(survivor)

enum { THREADS = 4, ROUNDS = 100000, SLOTS = 8 };

static _Atomic(void *) slots[SLOTS];
static int use_realloc;

FRAME static void *grow(void *block) { return keep(realloc(block, 1024)); }

FRAME static void *work(void *unused) {
  for (int i = 0; i < ROUNDS; i++) {
    void *taken = atomic_exchange(&slots[i % SLOTS], passed_on(64));
    free(use_realloc ? grow(taken) : taken);
    if (i % 1000 == 0) survivor(64); /* A free that is ordered too late would release this. */
  }
  return unused;
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  use_realloc = same(argv[1], "realloc");
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) threads[i] = start_thread(work, NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < SLOTS; i++) free(slots[i]);
  puts("all passed on");
}
