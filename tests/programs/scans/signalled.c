/* A writer and a reader get signals while they are paused, and while their calls are finished. A
 * call may be short only if a handler ran during it, and its count must be true.
 *
 * flags: -lrt
 */
#include "pauses.h"

#include <signal.h>

enum { BYTES = 251 * 4096 };

static char message[BYTES], received[BYTES];
static int ends[2];
static __thread volatile sig_atomic_t handled;
static atomic_bool stopping;

static void note_signal(int number) { handled = number; }

static void *move_messages(void *writes) {
  while (writes || !stopping) {
    for (size_t at = 0; at < BYTES;) {
      handled = 0;
      ssize_t moved = writes ? write(ends[1], message + at, BYTES - at)
                             : recv(ends[0], received + at, BYTES - at, MSG_WAITALL);
      REQUIRE(moved == (ssize_t)(BYTES - at) || (handled && (moved > 0 || errno == EINTR)));
      if (moved > 0) at += moved;
    }
    if (writes) continue;
    REQUIRE(memcmp(received, message, BYTES) == 0);
    memset(received, 0, BYTES);
  }
  return NULL;
}

/* Timers go on firing while every thread is stopped. */
static void *move_under_fire(void *writes) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1};
  event._sigev_un._tid = gettid();
  struct timespec period = {.tv_nsec = writes ? 3100000 : 1700000};
  timer_t timer;
  REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  REQUIRE(timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) == 0);
  return move_messages(writes);
}

int main(int argc, char **argv) {
  for (size_t i = 0; i < BYTES; i++) message[i] = (char)(i % 251);
  make_sockets(ends, SOCK_STREAM);
  REQUIRE(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_signal}, NULL) == 0);
  start(move_under_fire, "writes");
  pthread_t reader = start(move_under_fire, NULL);
  be_paused(argc, argv);
  stopping = true;
  REQUIRE(pthread_join(reader, NULL) == 0);
  return 0;
}
