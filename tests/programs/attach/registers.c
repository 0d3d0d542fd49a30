/* Keeps values in its vector registers, its red zone, errno and its signal mask, and makes no
 * system call meanwhile. Another thread takes short sleeps. It runs until its input ends. */
#include "../scans/pauses.h"
#include "registers_cpu.h"

#include <signal.h>

enum { NAP_NS = 30 * 1000 * 1000 };

static atomic_bool stopping;

static void *spin(void *unused) {
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, SIGUSR2);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  while (!stopping && can_count_up()) {
    double lanes[LANES];
    for (int i = 0; i < LANES; i++) lanes[i] = i + 0.5;
    errno = EDOM;
    count_up(&lanes);
    REQUIRE(errno == EDOM);
    for (int i = 0; i < LANES; i++) REQUIRE(lanes[i] == i + 0.5 + TURNS);
  }
  pthread_sigmask(SIG_SETMASK, NULL, &mask);
  REQUIRE(sigismember(&mask, SIGUSR2) && !sigismember(&mask, SIGUSR1));
  return unused;
}

static void *nap(void *unused) {
  while (!stopping) {
    long began = now_ns();
    REQUIRE(nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL) == 0);
    REQUIRE(now_ns() - began >= NAP_NS);
  }
  return unused;
}

int main(int argc, char **argv) {
  pthread_t threads[] = {start(spin, NULL), start(nap, NULL)};
  be_paused(argc, argv);
  stopping = true;
  for (size_t i = 0; i < COUNT_OF(threads); i++) pthread_join(threads[i], NULL);
  return 0;
}
