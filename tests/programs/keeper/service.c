/* Loses a block and has a peak at its start. For each line of stdin it then works for a while, with
 * sizes that do not compress, and remembers one block. At the end it says how many rounds it made.
 */
#include "host.h"

enum { ROUND_BLOCKS = 50000, SLOTS = 512, PEAK_BYTES = 4000000 };

SITE(lose)
SITE(catalogue)
SITE(churn)
SITE(remember)

static void *slots[SLOTS], **history;

static void work(uint32_t *seed) {
  for (int i = 0; i < ROUND_BLOCKS; i++) {
    void **slot = &slots[next_size(seed) % SLOTS];
    free(*slot);
    *slot = churn(next_size(seed));
  }
  void **entry = remember(1000);
  *entry = history;
  history = entry;
}

int main(void) {
  uint32_t seed = 1;
  int rounds = 0;
  lose(777);
  free(catalogue(PEAK_BYTES));
  for (char line;; rounds++) {
    dprintf(STDOUT_FILENO, "ready %d\n", getpid());
    if (read(STDIN_FILENO, &line, 1) != 1) break;
    work(&seed);
  }
  dprintf(STDOUT_FILENO, "rounds %d\n", rounds);
  return 0;
}
