/* Uses every call of heapledger.h, with sizes that tell the blocks apart. */
#include "heapledger.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CACHE = 1, INDEX = 7, FRAMES = 9 };

void *volatile kept[16];

static void use_categories(void) {
  heapledger_category_declare(CACHE, HEAPLEDGER_NO_CATEGORY, "Cache");
  heapledger_category_declare(INDEX, CACHE, "Index");
  heapledger_category_declare(INDEX, CACHE, "Index");
  heapledger_category_declare(FRAMES, HEAPLEDGER_NO_CATEGORY, "Frames");
  heapledger_category_push(CACHE);
  heapledger_category_push(INDEX);
  kept[0] = malloc(1001);
  heapledger_category_pop();
  kept[1] = malloc(1002);
  heapledger_category_pop();
  kept[2] = malloc(1003);
}

static void use_labels(void) {
  heapledger_label_push("tenant 7");
  heapledger_label_push("GET /");
  kept[3] = malloc(2001);
  heapledger_label_pop();
  kept[4] = malloc(2002);
  heapledger_label_pop();
}

static heapledger_heap use_heaps(void) {
  heapledger_heap pool = heapledger_heap_create("arena", HEAPLEDGER_MALLOC_HEAP, FRAMES);
  char *backing = kept[5] = malloc(65536);
  heapledger_heap_backing(pool, backing);
  heapledger_heap_allocate(pool, backing, 3001);
  heapledger_heap_allocate(pool, backing + 4096, 3002);
  heapledger_heap_free(pool, backing);
  heapledger_heap_reset(pool);
  heapledger_heap_allocate(pool, backing, 3003);

  for (int i = 0; i < 100; i++) {
    heapledger_heap device = heapledger_heap_create("device", HEAPLEDGER_NO_HEAP, 0);
    heapledger_heap_allocate(device, (void *)4096, 3004);
    heapledger_heap_destroy(device);
  }
  return pool;
}

__attribute__((noinline)) void announce(void) { heapledger_mark("ready"); }

static void use_timeline(void) {
  heapledger_scope_begin("request");
  heapledger_counter("queue", 3);
  heapledger_scope_begin("parse");
  free(kept[6] = malloc(4001));
  heapledger_scope_end();
  announce();
  heapledger_counter("queue", 0.5);
  heapledger_scope_end();
}

static void fork_while_stopped(heapledger_heap pool) {
  heapledger_label_push("job");
  heapledger_scope_begin("fork");
  if (fork() == 0) {
    kept[9] = malloc(6001);
    heapledger_start();
    heapledger_category_push(INDEX);
    kept[10] = malloc(6002);
    heapledger_category_pop();
    heapledger_scope_end();
    heapledger_label_pop();
    heapledger_heap_allocate(pool, (char *)kept[5] + 8192, 6003);
    _exit(0);
  }
  heapledger_scope_end();
  heapledger_label_pop();
  wait(NULL);
}

int main(void) {
  use_categories();
  use_labels();
  heapledger_heap pool = use_heaps();
  use_timeline();
  heapledger_snapshot();
  heapledger_flush();

  kept[7] = malloc(5001);
  heapledger_stop();
  free(kept[7]);
  kept[7] = malloc(5002);
  fork_while_stopped(pool);
  heapledger_start();
  kept[8] = malloc(5003);
  heapledger_scope_begin("unfinished");
  return 0;
}
