/* Eight threads hold their blocks at one moment, for microseconds. Then they take turns to hold
 * blocks that add up to more, but never together. Only an exact order finds the right peak.
 *
 * expect: peak together<work 800000
 * expect: peak in_turn 0
 * expect: live together 0
 */
#include "host.h"

SITE(together)
SITE(in_turn)

enum { THREADS = 8 };

static pthread_barrier_t barrier;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

FRAME static void *work(void *unused) {
  void *block = together(100000);
  pthread_barrier_wait(&barrier);
  free(block);
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < 2000; i++) {
    pthread_mutex_lock(&turn);
    free(in_turn(700000));
    pthread_mutex_unlock(&turn);
  }
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&barrier, NULL, THREADS);
  for (int i = 0; i < THREADS; i++) threads[i] = start_thread(work, NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}
