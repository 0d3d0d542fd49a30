/* A signal lands while the program allocates, and its handler ends the image without returning.
 * Whatever the interrupted hook held is never released.
 *
 * run: _exit -> 3
 * run: exec -> 3
 * allow: incomplete
 * expect: live before<main 111
 */
#include "host.h"
#include <sys/time.h>

SITE(before)

static int by_exec;

static void on_alarm(int number) {
  (void)number;
  if (by_exec) execl("/bin/sh", "sh", "-c", "exit 3", NULL);
  _exit(3);
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  by_exec = same(argv[1], "exec");
  before(111);
  signal(SIGALRM, on_alarm);
  CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20000}}, NULL) == 0);
  for (;;) churn_blocks(100);
}
