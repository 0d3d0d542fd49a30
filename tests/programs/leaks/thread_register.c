/* Blocks that only the registers of sleeping threads hold: one that the thread allocated, and two
 * that were handed to threads, of which one had allocated before.
 *
 * expect: make_own       reachable|possible  304
 * expect: make_job       reachable|possible  800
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
  void *block = NULL;
  sem_post(settled);
  while (!(block = atomic_exchange(&mailbox, NULL))) sched_yield();
  return sleep_holding(block);
}

static void *warm_up_then_take(void *settled) {
  free(filled(16));
  return take_and_sleep(settled);
}

static void hand_over(void *(*taker)(void *)) {
  start_thread(taker);
  make_job();
  while (mailbox) sched_yield();
}

int main(void) {
  start_thread(allocate_and_sleep);
  hand_over(take_and_sleep);
  hand_over(warm_up_then_take);
  scrub_stack();
  return 0;
}
