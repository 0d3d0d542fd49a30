/* Puts its own file under the lowest free number again and again, while a thread allocates. The
 * number must stay its own until it closes it, and the file must stay empty. */
#include "host.h"
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/stat.h>

enum { BLOCKS = 1000000 };

SITE(churn)

static atomic_bool is_working = true;

static void *work(void *unused) {
  uint32_t seed = 1;
  for (int i = 0; i < BLOCKS; i++) free(churn(next_size(&seed)));
  is_working = false;
  return unused;
}

int main(void) {
  int own = open("own", O_WRONLY | O_CREAT, 0600), lowest = dup(own);
  CHECK(close(lowest) == 0);
  dprintf(STDOUT_FILENO, "ready\n");
  pthread_t worker;
  CHECK(pthread_create(&worker, NULL, work, NULL) == 0);
  while (is_working) {
    struct stat status;
    CHECK(dup2(own, lowest) == lowest);
    CHECK(fstat(lowest, &status) == 0 && status.st_size == 0);
    CHECK(close(lowest) == 0);
    sched_yield();
  }
  CHECK(pthread_join(worker, NULL) == 0);
  return 0;
}
