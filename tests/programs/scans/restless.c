/* While it is snapshot again and again, its main thread is gone, short threads come and go, and
 * signals fly. Not one of those may be lost. It runs until its stdin ends. */
#include "truth.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>

static atomic_long handled;

static void count_signal(int number) { handled += number == SIGRTMIN; }

static void *do_job(void *job) {
  REQUIRE(raise(SIGRTMIN) == 0);
  free(filled(100));
  return job;
}

static void *serve(void *main_thread) {
  REQUIRE(pthread_join((pthread_t)main_thread, NULL) == 0);
  say("ready", getpid());
  long sent = 0;
  for (struct pollfd input = {.events = POLLIN}; poll(&input, 1, 0) == 0; sent++) {
    pthread_t worker;
    void *job = NULL;
    REQUIRE(pthread_create(&worker, NULL, do_job, filled(200)) == 0);
    REQUIRE(pthread_join(worker, &job) == 0);
    free(job);
  }
  exit(handled != sent);
}

int main(void) {
  pthread_t server;
  REQUIRE(signal(SIGRTMIN, count_signal) != SIG_ERR);
  REQUIRE(pthread_create(&server, NULL, serve, (void *)pthread_self()) == 0);
  pthread_exit(NULL);
}
