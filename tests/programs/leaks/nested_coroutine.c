/* exit() is called by a coroutine whose stack is an array in main(), so the frames that it
 * suspended lie below the stack pointer.
 *
 * expect: keep_while_suspended  reachable  304
 * flags: -O1
 */
#include "truth.h"

#include <ucontext.h>

static ucontext_t scheduler, task;

SITE void *keep_while_suspended(void) { return filled(304); }

static void finish(void) { exit(0); }

SITE void schedule(void) {
  void *volatile held = keep_while_suspended();
  scrub_stack();
  swapcontext(&scheduler, &task);
  used(held);
}

int main(void) {
  char stack[256 * KiB];
  REQUIRE(getcontext(&task) == 0);
  task.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&task, finish, 0);
  schedule();
  return 1;
}
