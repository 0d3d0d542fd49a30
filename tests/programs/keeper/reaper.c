/* Looks for a keeper in each way that a program could come upon one, and says what it found. With
 * an argument, it is a subreaper that first executes the rest of its command line. */
#include "host.h"

#include <sys/prctl.h>

static volatile sig_atomic_t child_signals;

static void count_signal(int number) { child_signals += number == SIGCHLD; }

int main(int count, char **arguments) {
  if (count > 1)
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 && execv(arguments[1], arguments + 1) == 0);
  signal(SIGCHLD, count_signal);
  signal(SIGTERM, SIG_IGN);
  churn_blocks(100000);
  await_line();
  CHECK(kill(0, SIGTERM) == 0);
  await_line();
  CHECK(wait(NULL) == -1 && errno == ECHILD && child_signals == 0);
  return 0;
}
