/* Works in two spells, and waits for a line on stdin after the first. usage: server [ROUNDS] */
#include "host.h"

SITE(at_start)
SITE(on_worker)
SITE(at_end)

static int rounds = 1000;

FRAME static void *work(void *unused) {
  churn_blocks(rounds);
  on_worker(222);
  return unused;
}

int main(int argc, char **argv) {
  if (argc > 1) rounds = atoi(argv[1]);
  at_start(111);
  pthread_join(start_thread(work, NULL), NULL);
  await_line();
  errno = 0;
  churn_blocks(rounds);
  at_end(333);
  printf("finished, errno %d\n", errno);
}
