/* A thread runs on a stack that the program allocated. Only its live frames hold anything.
 *
 * expect: keep_in_live_frame  reachable  304
 * expect: drop_in_dead_frame  lost       1120
 * without ptrace: drop_in_dead_frame reachable|possible
 * flags: -O1
 */
#include "truth.h"

static sem_t settled;

SITE void *keep_in_live_frame(void) { return filled(304); }

SITE void drop_in_dead_frame(void) {
  void *slots[16 * KiB];
  slots[0] = filled(1120);
  used(slots);
}

static void *work(void *semaphore) {
  void *volatile held = keep_in_live_frame();
  used(held);
  drop_in_dead_frame();
  scrub_stack();
  settle(semaphore);
}

int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  REQUIRE(sem_init(&settled, 0, 0) == 0 && pthread_attr_init(&attributes) == 0);
  REQUIRE(pthread_attr_setstack(&attributes, zeroed(MiB), MiB) == 0);
  REQUIRE(pthread_create(&thread, &attributes, work, &settled) == 0);
  while (sem_wait(&settled) != 0) continue;
  return 0;
}
