/* A thread's stack that has merged with the mapping above it, as before Linux 6.7, is still a
 * stack.
 *
 * expect: drop_in_frame  lost       304
 * expect: keep_above     reachable  400
 * flags: -O1
 */
#include "truth.h"

#include <sys/mman.h>

SITE void *drop_in_frame(void) { return filled(304); }
SITE void *keep_above(void) { return filled(400); }

static void *forget(void *unused) {
  void *volatile slots[64] = {drop_in_frame(), unused};
  return slots[1];
}

SITE void run_thread(void) {
  pthread_t thread;
  pthread_attr_t attributes;
  REQUIRE(pthread_attr_init(&attributes) == 0);
  REQUIRE(pthread_attr_setstacksize(&attributes, 8 * MiB) == 0);
  /* Too large for any gap, so the stack is put just below it. */
  void **above =
      mmap(NULL, 16 * MiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  REQUIRE(above != MAP_FAILED && pthread_create(&thread, &attributes, forget, NULL) == 0);
  REQUIRE(pthread_join(thread, NULL) == 0);
  *above = keep_above();
}

int main(void) {
  run_thread();
  scrub_stack();
  return 0;
}
