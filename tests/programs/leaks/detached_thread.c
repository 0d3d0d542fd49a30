/* A detached thread ends without freeing its argument, which stays in glibc's cached descriptor.
 *
 * expect: make_argument  lost  496
 * flags: -O1
 */
#include "truth.h"

SITE void *make_argument(void) { return filled(496); }

static void *serve(void *argument) { return argument; }

SITE void run_thread(void) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, serve, make_argument()) == 0);
  REQUIRE(pthread_detach(thread) == 0);
  await_end_of_other_threads();
}

int main(void) {
  run_thread();
  scrub_stack();
  return 0;
}
