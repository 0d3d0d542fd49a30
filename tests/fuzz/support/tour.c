/* Makes one of nearly every kind of record, for the fuzzers to start from.
 * usage: tour exit|fork|kill */
#include "heapledger.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CATEGORY = 1, PAGE = 4096 };

void *volatile *volatile kept;

static void *use_the_heap(void *unused) {
  for (int i = 0; i < 2; i++) { /* The first pair is lost. */
    kept = calloc(1, 100);
    *kept = realloc(aligned_alloc(64, 128), 300);
  }
  munmap(mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), PAGE);
  return unused;
}

static void use_the_api(void) {
  heapledger_category_declare(CATEGORY, 0, "cache");
  heapledger_category_push(CATEGORY);
  heapledger_label_push("label");
  heapledger_scope_begin("scope");
  heapledger_heap pool = heapledger_heap_create("pool", 0, CATEGORY);
  char *slab = malloc(PAGE);
  heapledger_heap_backing(pool, slab);
  heapledger_heap_allocate(pool, slab, 10);
  heapledger_heap_allocate(pool, slab + 16, 20);
  heapledger_mark("mark");
  heapledger_counter("counter", 1.5);
  heapledger_heap_free(pool, slab);
  heapledger_heap_reset(pool);
  free(slab);
  heapledger_scope_end();
  heapledger_label_pop();
  heapledger_category_pop();
}

/* The child changes so little that its scan leaves the rest out. */
static void fork_from_large_heap(void) {
  enum { LARGE_BYTES = 24 << 20 };
  void **large = memset(malloc(LARGE_BYTES), 1, LARGE_BYTES);
  large[PAGE] = (void *)kept;
  kept = large;
  if (fork() == 0) *(void **)large[PAGE] = realloc(*(void **)large[PAGE], 200);
}

int main(int argc, char **argv) {
  pthread_t thread;
  if (argc != 2 || pthread_create(&thread, NULL, use_the_heap, NULL) != 0) return 1;
  pthread_join(thread, NULL);
  use_the_api();
  if (strcmp(argv[1], "kill") == 0) raise(SIGKILL);
  if (strcmp(argv[1], "fork") == 0) fork_from_large_heap();
  wait(NULL);
  return 0;
}
