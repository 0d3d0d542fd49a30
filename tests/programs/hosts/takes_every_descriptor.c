/* One thread puts its own file under every descriptor number, and closes them all, again and again
 * while others allocate. Not one byte of the trace may land in that file.
 *
 * ulimit: -Sn 1100
 * run: dup2
 * run: close_range
 * expect: live result<work 222
 * expect: live churn_blocks 0
 * expect: allocations 600000
 */
#include "host.h"
#include "old_glibc.h"
#include <fcntl.h>
#include <stdatomic.h>

SITE(result)

enum { THREADS = 2, FIRST = 4, LIMIT = 1100 };

static atomic_int working = THREADS;

FRAME static void *work(void *unused) {
  churn_blocks(300000);
  result(111);
  working--;
  return unused;
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  int file = open("data", O_RDWR | O_CREAT, 0600);
  CHECK(file == FIRST - 1);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) threads[i] = start_thread(work, NULL);
  while (working) {
    for (int descriptor = FIRST; descriptor < LIMIT; descriptor++)
      CHECK(dup2(file, descriptor) == descriptor);
    for (int descriptor = FIRST; descriptor < LIMIT; descriptor++)
      CHECK(fcntl(descriptor, F_GETFD) == 0);
    if (same(argv[1], "close_range")) closefrom(FIRST);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  printf("the file has %ld bytes\n", lseek(file, 0, SEEK_END));
}
