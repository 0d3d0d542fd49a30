/* Its seccomp filter kills for the call that would move its pinned trace to a new segment. */
#include "host.h"
#include "seccomp_filter.h"

static void *work(void *unused) {
  churn_blocks(100000);
  return unused;
}

int main(void) {
  CHECK(punish_call(SYS_dup3));
  dprintf(STDOUT_FILENO, "ready\n");
  getchar();
  return pthread_join(start_thread(work, NULL), NULL);
}
