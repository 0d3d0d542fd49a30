/* Threads wait in the calls that the kernel restarts with the time that they had left, while the
 * program spends nearly all its time in snapshots. Each call then says what it has left, which must
 * not be less than the clock allows, nor include most of the pauses. */
#include "arch.h"
#include "pauses.h"

#include <sys/syscall.h>

enum { WAIT_SECONDS = 1000, SNAPSHOTS = 8, BALLAST_BYTES = 64 * MiB };

static int ends[2];
static double least_paused;

static double now(void) { return (double)now_ns() / 1e9; }

static void *wait_in(void *argument) {
  long call = (long)argument;
  long left[2] = {WAIT_SECONDS, 0};
  struct pollfd one = {ends[0], POLLIN, 0};
  fd_set set = {0};
  FD_SET(ends[0], &set);
  double began = now();
  REQUIRE(1 == (call == SYS_ppoll ? syscall(call, &one, 1, left, NULL, 0)
                                  : syscall(call, ends[0] + 1, &set, NULL, NULL, left, NULL)));
  double counted =
      WAIT_SECONDS - (double)left[0] - (double)left[1] / (call == CALL_SELECT ? 1e6 : 1e9);
  REQUIRE(counted <= now() - began + 0.001 && counted >= least_paused);
  return NULL;
}

int main(void) {
  static const long calls[] = {CALL_SELECT < 0 ? SYS_pselect6 : CALL_SELECT, SYS_pselect6,
                               SYS_ppoll};
  static char ballast[BALLAST_BYTES];
  pthread_t threads[COUNT_OF(calls)];
  for (size_t i = 0; i < sizeof ballast; i += 64) ((volatile char *)ballast)[i] = 1;
  REQUIRE(pipe(ends) == 0);
  for (size_t i = 0; i < COUNT_OF(calls); i++) threads[i] = start(wait_in, (void *)calls[i]);
  await_sleepers();
  double began = now();
  for (int i = 0; i < SNAPSHOTS; i++) heapledger_snapshot();
  least_paused = (now() - began) / 2;
  REQUIRE(write(ends[1], "", 1) == 1);
  for (size_t i = 0; i < COUNT_OF(calls); i++) pthread_join(threads[i], NULL);
  return 0;
}
