/* It locks all its memory, under a limit with room for its own only, for the recorder's too, or for
 * neither. What it locks then, and later, must be its own and nothing else.
 *
 * env: GLIBC_TUNABLES=glibc.malloc.arena_max=1
 * run: 4096
 * run: 4096 raw
 * run: 8192
 * run: 1024
 * expect: live after_locking<work 888
 */
#include "host.h"
#include <linux/capability.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/syscall.h>

SITE(after_locking)

enum { THREADS = 8, STACK_BYTES = 32 << 10, MOST_OWN_KIB = 4096 };

static pthread_barrier_t all_started;

static void limit_locking(rlim_t bytes) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct capabilities[2];
  CHECK(syscall(SYS_capget, &header, capabilities) == 0);
  capabilities[0].effective &= ~(1U << CAP_IPC_LOCK);
  CHECK(syscall(SYS_capset, &header, capabilities) == 0);
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_MEMLOCK, &limit) == 0);
  limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
  CHECK(setrlimit(RLIMIT_MEMLOCK, &limit) == 0);
}

/* With NULL, how much is locked in all; else how much in the mapping around `address`. */
static unsigned long locked_kib(const void *address) {
  FILE *smaps = fopen("/proc/self/smaps", "r");
  CHECK(smaps != NULL);
  unsigned long total = 0;
  unsigned long start = 0;
  unsigned long end = 0;
  for (char line[4096], *rest; fgets(line, sizeof line, smaps);) {
    unsigned long number = strtoul(line, &rest, 16);
    if (*rest == '-') start = number, end = strtoul(rest + 1, NULL, 16);
    bool wanted = !address || (uintptr_t)address - start < end - start;
    if (wanted && strstr(line, "VmFlags:") && strstr(line, " lo")) total += (end - start) / 1024;
  }
  fclose(smaps);
  return total;
}

FRAME static void *work(void *unused) {
  after_locking(111);
  churn_blocks(20000);
  pthread_barrier_wait(&all_started);
  return unused;
}

static void run_threads(void) {
  pthread_t threads[THREADS];
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, MAX(STACK_BYTES, PTHREAD_STACK_MIN));
  pthread_barrier_init(&all_started, NULL, THREADS);
  for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], &small, work, NULL) == 0);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
  CHECK(argc > 1);
  void *earlier = malloc(100);
  limit_locking(1024 * strtoul(argv[1], NULL, 10));
  int flags = MCL_CURRENT | MCL_FUTURE;
  errno = 0;
  long result = argc > 2 ? syscall(SYS_mlockall, flags) : mlockall(flags);
  printf("result %ld, errno %d\n", result, errno);

  run_threads();
  void *later = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const void *places[] = {earlier, later, &flags, &all_started, main, fopen};
  for (size_t i = 0; i < sizeof places / sizeof *places; i++)
    CHECK((locked_kib(places[i]) > 0) == (result == 0));
  CHECK(locked_kib(NULL) <= MOST_OWN_KIB);
  free(earlier);
}
