/* Keeps values in its vector registers, its red zone, errno and its signal mask, and makes no
 * system call meanwhile. Another thread takes short sleeps. It runs until its input ends. */
#include "../scans/pauses.h"

#include <signal.h>

enum { LANES = 16 * 4, TURNS = 200000, NAP_NS = 30 * 1000 * 1000 };

static atomic_bool stopping;

#define EACH(text) ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" text "\n.endr\n"

static __attribute__((noinline)) void count_up(double (*lanes)[LANES]) {
  static const double ones[4] = {1, 1, 1, 1};
  volatile long in_red_zone[8] = {[0] = TURNS, [7] = TURNS};
  long turns = TURNS;
  __asm__ volatile(EACH("vmovupd 32*\\n(%1), %%ymm\\n") "1:\n"                 //
                   EACH("vaddpd (%2), %%ymm\\n, %%ymm\\n") "dec %0\n jnz 1b\n" //
                   EACH("vmovupd %%ymm\\n, 32*\\n(%1)")
                   : "+&r"(turns)
                   : "r"(lanes), "r"(ones)
                   : "memory", "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                     "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
  (*lanes)[0] += (double)(in_red_zone[0] + in_red_zone[7] - 2L * TURNS);
}

static void *spin(void *unused) {
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, SIGUSR2);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  while (!stopping && __builtin_cpu_supports("avx")) {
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

static long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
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
