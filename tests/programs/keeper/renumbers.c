/* Puts its own file under the lowest free number again and again, while a thread allocates. The
 * number must stay its own until it closes it, and the file must stay empty.
 *
 * With "syscall" it makes the calls by number. With "raw" it does so past every hook, so that the
 * number may be taken from it as the C library could; but the file must still stay empty.
 *
 * flags: -ldl
 */
#include "host.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { BLOCKS = 1000000 };

SITE(churn)

static atomic_bool is_working = true;

static void *work(void *unused) {
  uint32_t seed = 1;
  for (int i = 0; i < BLOCKS; i++) free(churn(next_size(&seed)));
  is_working = false;
  return unused;
}

int main(int argc, char **argv) {
  bool is_raw = argc > 1 && strcmp(argv[1], "raw") == 0;
  long (*call)(long, ...) = is_raw ? dlsym(dlopen("libc.so.6", RTLD_NOW), "syscall") : syscall;
  int own = open("own", O_WRONLY | O_CREAT, 0600), lowest = dup(own);
  CHECK(close(lowest) == 0);
  dprintf(STDOUT_FILENO, "ready\n");
  pthread_t worker;
  CHECK(pthread_create(&worker, NULL, work, NULL) == 0);
  while (is_working) {
    struct stat status;
    CHECK((argc > 1 ? call(SYS_dup3, own, lowest, 0) : dup2(own, lowest)) == lowest || is_raw);
    CHECK(fstat(lowest, &status) == 0 || is_raw);
    CHECK((argc > 1 ? call(SYS_close, lowest) : close(lowest)) == 0 || is_raw);
    sched_yield();
  }
  CHECK(pthread_join(worker, NULL) == 0);
  CHECK(lseek(own, 0, SEEK_END) == 0);
  return 0;
}
