/* Memory in layers: two categories share a pool that a malloc block backs, and part of that pool
 * backs another. There is also a device heap, a mapping with a hole, and a child that inherits all
 * this and then calls exec. */
#include "heapledger.h"
#include "truth.h"

#include <sys/mman.h>
#include <sys/wait.h>

enum { CACHE = 1, INDEX, ODD };

static void *volatile kept[4];

SITE void fill_pools(void) {
  heapledger_heap outer = heapledger_heap_create("outer", HEAPLEDGER_MALLOC_HEAP, 0);
  heapledger_heap inner = heapledger_heap_create("inner", outer, INDEX);
  char *backing = kept[0] = filled(100000);
  heapledger_heap_backing(outer, backing);
  heapledger_category_push(CACHE);
  heapledger_heap_allocate(outer, backing, 30000);
  heapledger_category_push(INDEX);
  heapledger_heap_allocate(outer, backing + 30000, 50000);
  heapledger_category_pop();
  heapledger_category_pop();
  heapledger_heap_allocate(outer, backing + 80000, 8000);
  heapledger_heap_backing(inner, backing + 80000);
  heapledger_heap_allocate(inner, backing + 80000, 5000);
}

SITE void use_device(void) {
  heapledger_heap device = heapledger_heap_create("gpu/0", HEAPLEDGER_NO_HEAP, ODD);
  heapledger_heap_allocate(device, (void *)4096, 7000);
}

SITE void map_with_hole(void) {
  char *pages = mmap(NULL, 5 * MiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(pages != MAP_FAILED);
  heapledger_mark("mapped");
  REQUIRE(munmap(pages + MiB, 2 * MiB) == 0);
}

SITE void cache_reply(void) {
  heapledger_category_push(CACHE);
  kept[1] = filled(2000);
  heapledger_category_pop();
}

SITE void start_child(char *program) {
  if (fork() == 0) {
    kept[2] = filled(300);
    execl(program, program, "again", NULL);
    _exit(1);
  }
  REQUIRE(wait(NULL) > 0);
}

int main(int argc, char **argv) {
  if (argc > 1) return !(kept[3] = filled(400));
  heapledger_category_declare(CACHE, HEAPLEDGER_NO_CATEGORY, "Cache");
  heapledger_category_declare(INDEX, CACHE, "Index");
  heapledger_category_declare(ODD, HEAPLEDGER_NO_CATEGORY, "[\"odd\"\\ &amp;\033[2J]");
  heapledger_scope_begin("set-up");
  fill_pools();
  use_device();
  map_with_hole();
  cache_reply();
  heapledger_counter("queue", 0.5);
  heapledger_scope_end();
  heapledger_mark("ready");
  heapledger_snapshot();
  free(filled(60000));
  start_child(argv[0]);
  return 0;
}
