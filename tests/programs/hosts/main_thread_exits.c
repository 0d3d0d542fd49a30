/* main leaves by pthread_exit, so the process lasts until its last thread ends. A tracer's own
 * thread would keep it alive for ever. Meanwhile /proc/self/exe and /proc/self/maps have nothing to
 * say.
 *
 * expect: live in_main<main 111
 * expect: live in_survivor<survive 222
 * expect: live handed_over 0
 */
#include "host.h"

SITE(in_main)
SITE(in_survivor)
SITE(handed_over)

static pthread_t main_thread;

FRAME static void *survive(void *block) {
  CHECK(pthread_join(main_thread, NULL) == 0);
  usleep(20000);
  free(block);
  in_survivor(222);
  puts("outlived main");
  return NULL;
}

int main(void) {
  main_thread = pthread_self();
  in_main(111);
  start_thread(survive, handed_over(500));
  pthread_exit(NULL);
}
