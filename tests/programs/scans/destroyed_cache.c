/* A cache grows, and is emptied before the scan at exit. One block of its
 * site stays elsewhere. Another site grows and is lost. With an argument, it takes snapshots.
 *
 * flags: -O0 -rdynamic
 */
#include "heapledger.h"
#include "own_clock.h"
#include "truth.h"

enum { ROUNDS = 1500, BYTES = 2000 };

void *reply_cache, *a_survivor;

SITE void remember(void **list) { push(list, BYTES); }
SITE void forget(void) { filled(BYTES / 2); }

int main(int argc, char **argv) {
  (void)argv;
  for (int i = 0; i < ROUNDS; i++) {
    remember(i ? &reply_cache : &a_survivor);
    forget();
    own_clock_sleep(1000);
    if (argc > 1 && i % (ROUNDS / 3) == ROUNDS / 6) heapledger_snapshot();
  }
  free_list(&reply_cache);
  scrub_stack();
  return 0;
}
