/* The soft and hard limits are equal, and the program takes every descriptor. It must get them all,
 * and its trace must go on, also in a thread or a child that starts afterwards.
 *
 * ulimit: -n 100
 * run: alone
 * run: thread_first
 * run: thread_later
 * run: child
 * expect: live before<main 111
 * expect: live while_full<main 222
 * expect: allocations 100000
 */
#include "host.h"
#include <fcntl.h>

SITE(before)
SITE(while_full)

static void *work(void *unused) {
  churn_blocks(50000);
  return unused;
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  before(111);
  if (same(argv[1], "thread_first")) pthread_join(start_thread(work, NULL), NULL);
  int opened = 0;
  for (; open("/dev/null", O_RDONLY) >= 0; opened++) churn_blocks(1000);
  if (same(argv[1], "thread_later")) pthread_join(start_thread(work, NULL), NULL);
  pid_t child = same(argv[1], "child") ? fork() : 0;
  if (child) return wait_for(child);
  churn_blocks(100000);
  while_full(222);
  CHECK(wait(NULL) < 0 && errno == ECHILD);
  printf("%d descriptors\n", opened);
}
