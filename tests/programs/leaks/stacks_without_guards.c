/* Stacks with no guard between them are one mapping, as all are from glibc 2.42. Each is still a
 * stack: that of a joined thread holds nothing, and that of a living one holds its frames' blocks.
 *
 * expect: drop_in_frame  lost       1216
 * expect: keep_in_frame  reachable  400
 * without ptrace: drop_in_frame possible|lost
 * flags: -O1
 */
#include "truth.h"

enum { JOINED = 4 };

SITE void *drop_in_frame(void) { return filled(304); }
SITE void *keep_in_frame(void) { return filled(400); }

static void *forget(void *unused) {
  void *volatile slots[64] = {drop_in_frame(), unused};
  return slots[1];
}

static void *hold(void *settled) {
  void *volatile kept = keep_in_frame();
  used(kept);
  settle(settled);
}

SITE void run_threads(void) {
  pthread_attr_t attributes;
  REQUIRE(pthread_attr_init(&attributes) == 0 && pthread_attr_setguardsize(&attributes, 0) == 0);
  REQUIRE(pthread_setattr_default_np(&attributes) == 0);
  start_thread(hold);
  pthread_t threads[JOINED];
  for (int i = 0; i < JOINED; i++) REQUIRE(pthread_create(&threads[i], NULL, forget, NULL) == 0);
  for (int i = 0; i < JOINED; i++) REQUIRE(pthread_join(threads[i], NULL) == 0);
}

int main(void) {
  run_threads();
  scrub_stack();
  return 0;
}
