/* exit() is called by a handler on a signal stack that is an array in main(). The frames that were
 * interrupted lie below that stack and are live. Those that returned on it are not.
 *
 * expect: keep_while_interrupted  reachable  304
 * expect: drop_in_dead_frame      lost       1120
 * flags: -O1
 */
#include "truth.h"

#include <signal.h>

SITE void *keep_while_interrupted(void) { return filled(304); }

SITE void drop_in_dead_frame(void) {
  void *slots[16 * KiB];
  slots[0] = filled(1120);
  used(slots);
}

static void finish(int signal) {
  drop_in_dead_frame();
  scrub_stack();
  exit(signal != SIGUSR1);
}

SITE void work(void) {
  void *volatile held = keep_while_interrupted();
  scrub_stack();
  raise(SIGUSR1);
  used(held);
}

int main(void) {
  char stack[512 * KiB];
  REQUIRE(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
  struct sigaction action = {.sa_handler = finish, .sa_flags = SA_ONSTACK};
  REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0);
  work();
  return 1;
}
