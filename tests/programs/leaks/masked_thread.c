/* A block held only from the stack of a thread that blocks every signal and is still inside read()
 * when the process exits.
 *
 * expect: make_request  reachable  2048
 * expect: drop_block    lost       80
 * flags: -O1
 */
#include "truth.h"

#include <signal.h>

static int silent_pipe[2];

SITE void *make_request(void) { return filled(2048); }
SITE void drop_block(void) { filled(80); }

static void *reader(void *settled) {
  sigset_t all;
  sigfillset(&all);
  REQUIRE(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);

  void *volatile request = make_request();
  scrub_stack();
  sem_post(settled);

  char byte;
  REQUIRE(read(silent_pipe[0], &byte, 1) == 1);
  return request;
}

int main(void) {
  REQUIRE(pipe(silent_pipe) == 0);
  start_thread(reader);
  usleep(50000); /* Time for the reader to enter the kernel; the verdicts hold either way. */
  drop_block();
  scrub_stack();
  return 0;
}
