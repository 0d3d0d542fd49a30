/* Forks while other threads move blocks in the one arena, so a child can be given an address that
 * its parent had released but not yet recorded as free.
 *
 * env: GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1
 * expect: live in_child<main 150000
 * expect: live move_blocks 0
 */
#include "host.h"
#include <stdatomic.h>

SITE(in_child)

enum { THREADS = 2, CHILDREN = 100, BLOCKS = 50, BLOCK_BYTES = 30, GROWN_BYTES = 4000 };

static atomic_int finished;

FRAME static void *move_blocks(void *unused) {
  for (uint32_t seed = 1; !finished;) {
    void *block = keep(malloc(next_size(&seed)));
    void *neighbour = keep(malloc(1));
    block = keep(realloc(block, GROWN_BYTES));
    free(neighbour);
    free(block);
  }
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) threads[i] = start_thread(move_blocks, NULL);
  for (int i = 0; i < CHILDREN; i++) {
    pid_t child = fork();
    if (child == 0) {
      for (int block = 0; block < BLOCKS; block++) in_child(BLOCK_BYTES);
      _exit(0);
    }
    CHECK(wait_for(child) == 0);
  }
  finished = 1;
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}
