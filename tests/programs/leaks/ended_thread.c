/* glibc keeps the stack of a joined thread, with stale frames, its argument and its thread-local
 * variables. None of them holds anything. The result of a thread that is not joined yet is held.
 *
 * expect: drop_in_frame   lost       304
 * expect: drop_in_tls     lost       400
 * expect: make_argument   lost       496
 * expect: make_result     reachable  592
 * expect: leave_unjoined  lost|reachable *
 * flags: -O1
 */
#include "truth.h"

static __thread void *volatile per_thread;

SITE void *drop_in_frame(void) { return filled(304); }
SITE void drop_in_tls(void) { per_thread = filled(400); }
SITE void *make_argument(void) { return filled(496); }
SITE void *make_result(void *unused) { return unused ? unused : filled(592); }

static void *forget_everything(void *argument) {
  void *volatile slots[64] = {drop_in_frame(), argument};
  drop_in_tls();
  return slots[2];
}

SITE void leave_unjoined(void) {
  pthread_t unjoined;
  REQUIRE(pthread_create(&unjoined, NULL, make_result, NULL) == 0);
}

SITE void run_threads(void) {
  pthread_t joined;
  leave_unjoined();
  REQUIRE(pthread_create(&joined, NULL, forget_everything, make_argument()) == 0);
  REQUIRE(pthread_join(joined, NULL) == 0);
  await_end_of_other_threads();
}

int main(void) {
  run_threads();
  scrub_stack();
  return 0;
}
