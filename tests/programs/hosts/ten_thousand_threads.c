/* 10,000 threads come and go, by returning, by pthread_exit and detached. The process must be no
 * larger after the last than after the first 500.
 *
 * env: GLIBC_TUNABLES=glibc.malloc.arena_max=1
 * expect: live per_thread<work 100000
 */
#include "host.h"
#include <semaphore.h>

SITE(per_thread)

enum { SLACK_PAGES = 512 };

static sem_t finished;

FRAME static void *work(void *leave_early) {
  per_thread(10);
  sem_post(&finished);
  if (leave_early) pthread_exit(NULL);
  return NULL;
}

static long resident_pages_after(int threads) {
  for (int i = 0; i < threads; i++) {
    pthread_t thread = start_thread(work, i % 3 == 0 ? &finished : NULL);
    CHECK((i % 5 == 0 ? pthread_detach(thread) : pthread_join(thread, NULL)) == 0);
    sem_wait(&finished);
  }
  long pages = 0;
  FILE *statm = fopen("/proc/self/statm", "r");
  CHECK(statm && fscanf(statm, "%*d %ld", &pages) == 1 && fclose(statm) == 0);
  return pages;
}

int main(void) {
  sem_init(&finished, 0, 0);
  long early = resident_pages_after(500), late = resident_pages_after(9500);
  printf("memory is %s\n", late - early < SLACK_PAGES ? "flat" : "growing");
}
