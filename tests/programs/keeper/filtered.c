/* Its seccomp filter kills for the call that would move its pinned trace to a new segment. */
#include "host.h"
#include "seccomp_filter.h"

enum { BLOCKS = 100000 };

SITE(churn)

static void *work(void *unused) {
  uint32_t seed = 1;
  for (int i = 0; i < BLOCKS; i++) free(churn(next_size(&seed)));
  return unused;
}

int main(void) {
  CHECK(punish_call(SYS_dup3));
  dprintf(STDOUT_FILENO, "ready\n");
  getchar();
  pthread_t worker;
  CHECK(pthread_create(&worker, NULL, work, NULL) == 0);
  return pthread_join(worker, NULL);
}
