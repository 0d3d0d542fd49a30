/* A detached thread ends without freeing its argument, which stays in glibc's cached descriptor.
 *
 * expect: make_argument  lost  496
 * flags: -O1
 */
#include "truth.h"

#include <sys/stat.h>

enum { LINKS_WITH_ONE_THREAD = 3 };

SITE void *make_argument(void) { return filled(496); }

static void *serve(void *argument) { return argument; }

SITE void run_thread(void) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, serve, make_argument()) == 0);
  REQUIRE(pthread_detach(thread) == 0);
  for (struct stat tasks = {0}; tasks.st_nlink != LINKS_WITH_ONE_THREAD; usleep(1000))
    REQUIRE(stat("/proc/self/task", &tasks) == 0);
}

int main(void) {
  run_thread();
  scrub_stack();
  return 0;
}
