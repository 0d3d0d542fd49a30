/* Blocks that only the registers of sleeping threads hold: one that the thread allocated, and one
 * that was handed to a worker which has allocated nothing since.
 *
 * expect: make_own       reachable|possible  304
 * expect: make_job       reachable|possible  400
 * flags: -O1
 */
#include "truth.h"

#include <sched.h>
#include <stdatomic.h>

static _Atomic(void *) mailbox;

SITE void *make_own(void) { return filled(304); }
SITE void make_job(void) { mailbox = filled(400); }

INLINE void *sleep_holding(void *block) {
  while (pause()) used(block);
  return block;
}

static void *allocate_and_sleep(void *settled) {
  void *block = make_own();
  scrub_stack();
  sem_post(settled);
  return sleep_holding(block);
}

static void *take_and_sleep(void *settled) {
  enum { IDLE_ROUNDS = 20 };
  void *block = NULL;
  free(filled(16));
  for (int i = 0; i < IDLE_ROUNDS; i++) usleep(100);
  sem_post(settled);
  while (!(block = atomic_exchange(&mailbox, NULL))) sched_yield();
  return sleep_holding(block);
}

int main(void) {
  start_thread(allocate_and_sleep);
  start_thread(take_and_sleep);
  make_job();
  while (mailbox) sched_yield();
  scrub_stack();
  return 0;
}
