/* Blocks of known sizes, whose lives span the marks "loaded", "worked" and "done" in known ways. */
#include "heapledger.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#define SITE __attribute__((noinline))

enum { CHURN_ROUNDS = 500, PAGE = 4096 };

void *volatile kept[3];

SITE void *load_table(void) { return malloc(100000); }
SITE void *load_config(void) { return malloc(3000); }
SITE void *grow_cache(void) { return malloc(50000); }
SITE void drop_table(void *table) { free(table); }

SITE void churn(void) {
  for (int i = 0; i < CHURN_ROUNDS; i++) free(malloc(400));
}

SITE void *work_aside(void *unused) {
  kept[2] = malloc(7000);
  pthread_setname_np(pthread_self(), "helper");
  return unused;
}

SITE void map_region(void) {
  char *region = mmap(NULL, 10 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(region + PAGE, 2 * PAGE);
}

int main(void) {
  void *table = load_table();
  kept[0] = load_config();
  heapledger_mark("loaded");
  churn();
  drop_table(table);
  kept[1] = grow_cache();
  heapledger_mark("worked");
  pthread_t helper;
  pthread_create(&helper, NULL, work_aside, NULL);
  pthread_join(helper, NULL);
  map_region();
  heapledger_mark("done");
  return 0;
}
