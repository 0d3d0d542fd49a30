/* A server blocks SIGTERM and collects it with sigwait. The kernel gives a signal to any thread
 * that has not blocked it, so a thread of the tracer's could receive it and take the process down.
 *
 * expect: live while_serving<main 111
 * expect: live while_stopping<main 222
 */
#include "host.h"

SITE(while_serving)
SITE(while_stopping)

int main(void) {
  while_serving(111);

  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  CHECK(pthread_sigmask(SIG_BLOCK, &stop, NULL) == 0);
  CHECK(kill(getpid(), SIGTERM) == 0);
  usleep(100000);

  int received;
  CHECK(sigwait(&stop, &received) == 0);
  while_stopping(222);
  printf("stopping on signal %d\n", received);
}
