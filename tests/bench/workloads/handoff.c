/* One thread allocates messages and another frees them. usage: handoff MESSAGES */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

enum { BATCH = 1024, BATCHES = 16 };

static void *queue[BATCHES][BATCH];
static sem_t filled, emptied;
static long rounds;

static void *consume(void *unused) {
  for (long round = 0; round < rounds; round++) {
    sem_wait(&filled);
    for (int i = 0; i < BATCH; i++) free(queue[round % BATCHES][i]);
    sem_post(&emptied);
  }
  return unused;
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  rounds = atol(argv[1]) / BATCH;
  sem_init(&filled, 0, 0);
  sem_init(&emptied, 0, BATCHES);
  pthread_t consumer;
  pthread_create(&consumer, NULL, consume, NULL);
  for (long round = 0; round < rounds; round++) {
    sem_wait(&emptied);
    for (int i = 0; i < BATCH; i++) queue[round % BATCHES][i] = malloc(16 + (round + i * 37) % 100);
    sem_post(&filled);
  }
  return pthread_join(consumer, NULL);
}
