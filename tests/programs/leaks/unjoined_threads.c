/* Only a thread that has ended, and was neither joined nor detached, leaks its stack. What is
 * reachable is the loader's block for each thread.
 *
 * expect: forget_posix  lost|reachable  *
 * expect: forget_c11    lost|reachable  *
 */
#include "truth.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>

enum { ROUNDS = 20, SUPPLIED_BYTES = 256 << 10 };

static void *work(void *unused) { return unused; }
static int work_c11(void *unused) { return unused != NULL; }

static void *detach_self(void *unused) {
  REQUIRE(pthread_detach(pthread_self()) == 0);
  return unused;
}

static void *run_on(void *settled) { settle(settled); }

SITE pthread_t start(const pthread_attr_t *attributes, void *(*body)(void *)) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, attributes, body, NULL) == 0);
  return thread;
}

SITE thrd_t start_c11(void) {
  thrd_t thread;
  REQUIRE(thrd_create(&thread, work_c11, NULL) == thrd_success);
  return thread;
}

SITE void forget_posix(void) { start(NULL, work); }
SITE void forget_c11(void) { start_c11(); }

SITE void tidy_up_in_every_way(void) {
  struct timespec never = {.tv_sec = time(NULL) + 3600};
  REQUIRE(pthread_join(start(NULL, work), NULL) == 0);
  REQUIRE(pthread_timedjoin_np(start(NULL, work), NULL, &never) == 0);
  REQUIRE(pthread_clockjoin_np(start(NULL, work), NULL, CLOCK_REALTIME, &never) == 0);
  for (pthread_t thread = start(NULL, work); pthread_tryjoin_np(thread, NULL);) usleep(100);
  REQUIRE(pthread_detach(start(NULL, work)) == 0);
  REQUIRE(thrd_join(start_c11(), NULL) == thrd_success);
  REQUIRE(thrd_detach(start_c11()) == thrd_success);
  start(NULL, detach_self);
}

SITE void need_no_join(void) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  start(&attributes, work);
  void *stack =
      mmap(NULL, SUPPLIED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_JOINABLE);
  REQUIRE(pthread_attr_setstack(&attributes, stack, SUPPLIED_BYTES) == 0);
  start(&attributes, work);
  pthread_attr_destroy(&attributes);
}

/* It takes over the stacks of its parent's threads. */
SITE void work_in_child(void) {
  pid_t child = fork();
  if (child == 0) {
    tidy_up_in_every_way();
    await_end_of_other_threads();
    exit(0);
  }
  REQUIRE(waitpid(child, NULL, 0) == child);
}

int main(void) {
  for (int i = 0; i < ROUNDS; i++) {
    tidy_up_in_every_way();
    forget_posix();
    forget_c11();
  }
  need_no_join();
  await_end_of_other_threads();
  work_in_child();
  start_thread(run_on);
  return 0;
}
