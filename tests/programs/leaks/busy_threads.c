/* Threads are moving tables with realloc, and passing blocks around, when the process exits.
 *
 * expect: make_row    reachable|possible  25600
 * expect: drop_block  lost                80
 * without ptrace: drop_block possible
 * flags: -O1
 */
#include "truth.h"

enum { THREADS = 4, ROWS = 100 };

SITE void *make_row(void) { return filled(64); }
SITE void drop_block(void) { filled(80); }

static void *shuffle(void *settled) {
  void **table = zeroed(ROWS * sizeof *table);
  for (int i = 0; i < ROWS; i++) table[i] = make_row();
  sem_post(settled);
  for (size_t round = 0;; round++) {
    void *blocker = filled(32 + round % 500);
    table = used(realloc(table, (ROWS + round * 7919 % 40000) * sizeof *table));
    free(blocker);
  }
  return table;
}

int main(void) {
  for (int i = 0; i < THREADS; i++) start_thread(shuffle);
  usleep(10000);
  drop_block();
  scrub_stack();
  return 0;
}
