/* exit() is called on a coroutine's stack, while the main stack is suspended and still in use.
 *
 * expect: keep_on_main       reachable  304
 * expect: keep_on_coroutine  reachable  400
 * expect: drop_block         lost       80
 * flags: -O1
 */
#include "truth.h"

#include <ucontext.h>

static ucontext_t scheduler, task;

SITE void *keep_on_main(void) { return filled(304); }
SITE void *keep_on_coroutine(void) { return filled(400); }
SITE void drop_block(void) { filled(80); }

static void finish(void) {
  void *volatile held = keep_on_coroutine();
  exit(!held);
}

int main(void) {
  void *volatile held = keep_on_main();
  REQUIRE(getcontext(&task) == 0);
  task.uc_stack = (stack_t){.ss_sp = zeroed(64 * KiB), .ss_size = 64 * KiB};
  makecontext(&task, finish, 0);
  drop_block();
  scrub_stack();
  swapcontext(&scheduler, &task);
  return !held;
}
