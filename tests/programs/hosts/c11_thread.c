/* The first thread comes from thrd_create, which does not call the exported pthread_create. While
 * it allocates, the main thread must get the lowest descriptor every time.
 *
 * expect: live result<work 111
 * expect: allocations 100000
 */
#include "host.h"
#include <stdatomic.h>
#include <threads.h>

SITE(result)

static atomic_int finished;

FRAME static int work(void *unused) {
  churn_blocks(100000);
  result(111);
  finished = 1;
  return unused != NULL;
}

int main(void) {
  int lowest = dup(STDOUT_FILENO);
  thrd_t thread;
  CHECK(thrd_create(&thread, work, NULL) == thrd_success);
  while (!finished) CHECK(close(lowest) == 0 && dup(STDOUT_FILENO) == lowest);
  CHECK(thrd_join(thread, NULL) == thrd_success);
}
