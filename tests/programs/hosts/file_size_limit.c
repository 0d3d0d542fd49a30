/* No file may grow past 64 KiB, and the trace needs far more. The program writes no file at all, so
 * it must finish as usual: no SIGXFSZ, SIGBUS or SIGPIPE, and no errno left over from a failed
 * write.
 *
 * ulimit: -f 128
 * allow: incomplete
 * expect: live at_start<main 111
 * expect: live at_end<main 222
 * expect: live churn 0
 */
#include "host.h"

SITE(at_start)
SITE(at_end)
SITE(churn)

enum { SLOTS = 512 };

int main(void) {
  at_start(111);
  static void *slots[SLOTS];
  uint32_t seed = 1;
  errno = 0;
  for (int i = 0; i < 300000; i++) {
    void **slot = &slots[next_size(&seed) % SLOTS];
    free(*slot);
    *slot = churn(next_size(&seed));
  }
  for (int i = 0; i < SLOTS; i++) free(slots[i]);
  at_end(222);
  printf("finished, errno %d\n", errno);
}
