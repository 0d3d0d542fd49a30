/* Waits for a snapshot with ended threads: some that it goes on to join, and some that it cannot.
 */
#include "truth.h"

enum { WORKERS = 10, FRAME_BYTES = 12000 };

static void *work(void *unused) {
  char frame[FRAME_BYTES];
  used(memset(frame, 1, sizeof frame));
  return unused;
}

SITE void start_kept(pthread_t *thread) { REQUIRE(pthread_create(thread, NULL, work, NULL) == 0); }

SITE void start_forgotten(void) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, work, NULL) == 0);
}

int main(void) {
  static pthread_t global;
  pthread_t *workers = (pthread_t *)zeroed(WORKERS * sizeof *workers);
  for (int i = 0; i < WORKERS; i++) {
    start_forgotten();
    start_kept(&workers[i]);
  }
  start_kept(&global);
  await_end_of_other_threads();
  scrub_stack();
  await_snapshot_then_trim();
  for (int i = 0; i < WORKERS; i++) pthread_join(workers[i], NULL);
  pthread_join(global, NULL);
  free(workers);
}
