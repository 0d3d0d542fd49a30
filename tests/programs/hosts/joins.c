/* A join is cancelled or times out, and threads free the mapping that holds their own handle.
 *
 * expect: live leaf<main 111
 */
#include "host.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { JOBS = 300, JOB_BYTES = 4096 };
static sem_t done;

SITE(leaf)

static void *sleep_on(void *unused) {
  while (!unused) pause();
  return unused;
}

static void say(void *text) { puts(text); }

static void *join_sleeper(void *sleeper) {
  pthread_cleanup_push(say, "the join was cancelled");
  pthread_join(*(pthread_t *)sleeper, NULL);
  pthread_cleanup_pop(0);
  return NULL;
}

static void cancel(pthread_t thread) {
  void *result = NULL;
  if (pthread_cancel(thread) || pthread_join(thread, &result) || result != PTHREAD_CANCELED)
    abort();
}

static void *unmap_own_handle(void *job) {
  munmap(job, JOB_BYTES);
  pthread_detach(pthread_self());
  sem_post(&done);
  return NULL;
}

int main(void) {
  pthread_t sleeper;
  pthread_t joiner;
  pthread_create(&sleeper, NULL, sleep_on, NULL);
  errno = EDOM;
  printf("%d\n", pthread_tryjoin_np(sleeper, NULL));
  printf("%d\n", pthread_timedjoin_np(sleeper, NULL, &(struct timespec){.tv_sec = 1}));
  printf("%d\n", errno);
  pthread_create(&joiner, NULL, join_sleeper, &sleeper);
  cancel(joiner);
  cancel(sleeper);

  sem_init(&done, 0, 0);
  for (int i = 0; i < JOBS; i++) {
    pthread_t *job =
        mmap(NULL, JOB_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *volatile argument = job;
    if (pthread_create(job, NULL, unmap_own_handle, argument)) abort();
    sem_wait(&done);
  }
  leaf(111);
}
