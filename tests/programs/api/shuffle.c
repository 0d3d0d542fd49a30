/* Seeded random lifetimes on several threads, over more rows than any window holds. */
#include "heapledger.h"

#include <pthread.h>
#include <stdlib.h>

enum { SLOTS = 3000, STEPS = 8000, ROUNDS = 4 };

void *slots[SLOTS];
static unsigned seed = 1;

static void *run_round(void *name) {
  heapledger_scope_begin(name);
  for (int step = 0; step < STEPS; step++) {
    void **slot = &slots[rand_r(&seed) % SLOTS];
    size_t size = (size_t)rand_r(&seed) % 300;
    if (step % 3) {
      free(*slot);
      *slot = malloc(size);
    } else {
      *slot = realloc(*slot, size + 1);
    }
    if (step % 100 == 0) heapledger_mark("tick");
  }
  heapledger_scope_end();
  heapledger_mark(name);
  return NULL;
}

int main(void) {
  static char names[ROUNDS][2] = {"A", "B", "C", "D"};
  for (int round = 0; round < ROUNDS; round++) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_round, names[round])) return 1;
    pthread_join(thread, NULL);
  }
  return 0;
}
