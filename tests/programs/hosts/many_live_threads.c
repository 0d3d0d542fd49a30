/* The kernel limits a process's mappings, and each thread's stack takes two. With one more for each
 * thread, a program could start only two thirds as many. A child must inherit none of ours either.
 *
 * env: GLIBC_TUNABLES=glibc.malloc.arena_max=1
 * expect: allocations 500
 * expect: live per_thread 0
 */
#include "host.h"

SITE(per_thread)

enum { THREADS = 500, STACK_BYTES = 64 << 10, SPARE_MAPPINGS = 50 };

static pthread_barrier_t all_started;

FRAME static void *work(void *unused) {
  void *block = per_thread(10);
  pthread_barrier_wait(&all_started);
  pthread_barrier_wait(&all_started);
  free(block);
  return unused;
}

static int count_mappings(const char *part_of_name) {
  FILE *maps = fopen("/proc/self/maps", "r");
  CHECK(maps != NULL);
  int count = 0;
  for (char line[4096]; fgets(line, sizeof line, maps);)
    count += strstr(line, part_of_name) != NULL;
  fclose(maps);
  return count;
}

int main(void) {
  static pthread_t threads[THREADS];
  int before = count_mappings("");
  int files_before = count_mappings("/");
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, MAX(STACK_BYTES, PTHREAD_STACK_MIN));
  pthread_barrier_init(&all_started, NULL, THREADS + 1);
  for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], &small, work, NULL) == 0);

  pthread_barrier_wait(&all_started);
  CHECK(count_mappings("") - before <= 2 * THREADS + SPARE_MAPPINGS);
  pthread_barrier_wait(&all_started);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);

  pid_t child = fork();
  if (child == 0) _exit(count_mappings("/") > files_before);
  CHECK(wait_for(child) == 0);
}
