/* The program of the golden recordings. It leaves every kind of file and most kinds of record. */
#include "host.h"
#include <heapledger.h>
#include <sys/mman.h>

SITE(kept)
SITE(dropped)
SITE(inherited)
SITE(on_thread)
SITE(in_category)
SITE(before_kill)
SITE(after_exec)
SITE(under_inherited)

enum { CACHE = 1 };

void *holders[5];

static void *work(void *unused) {
  pthread_setname_np(pthread_self(), "worker");
  for (int i = 0; i < 1000; i++) free(on_thread(100));
  holders[0] = on_thread(222);
  return unused;
}

FRAME static void use_api(void) {
  heapledger_category_declare(CACHE, HEAPLEDGER_NO_CATEGORY, "Cache");
  heapledger_scope_begin("load");
  heapledger_label_push("tenant");
  heapledger_category_push(CACHE);
  holders[1] = in_category(333);
  heapledger_category_pop();
  heapledger_label_pop();
  heapledger_scope_end();

  char *pages = mmap(NULL, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  heapledger_heap pool = heapledger_heap_create("arena", HEAPLEDGER_MMAP_HEAP, CACHE);
  munmap(pages + 2 * 4096, 4096);
  heapledger_heap_backing(pool, pages);
  heapledger_heap_allocate(pool, pages, 444);
  heapledger_counter("depth", 2.5);
  heapledger_mark("warm");
}

static void start_children(char *self) {
  void *block = inherited(555);
  pid_t child = fork();
  if (child == 0) {
    free(block);
    before_kill(666);
    raise(SIGKILL);
  }
  wait_for(child);
  child = fork();
  if (child == 0) execl(self, self, "again", NULL);
  wait_for(child);
  free(block);
}

/* From version 2. The child's scan lacks the page that leads to `small`. */
static void fork_from_large_heap(void) {
  enum { LARGE_BYTES = 24 << 20, FAR_WORD = 100000 };
  void **large = holders[4] = memset(malloc(LARGE_BYTES), 1, LARGE_BYTES);
  large[FAR_WORD] = calloc(1, 16);
  pid_t child = fork();
  if (child == 0) {
    *(void *volatile *)large[FAR_WORD] = under_inherited(999);
    exit(0);
  }
  wait_for(child);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    holders[0] = after_exec(777);
    return 3;
  }
  holders[2] = kept(111);
  holders[3] = aligned_alloc(256, 512);
  pthread_join(start_thread(work, NULL), NULL);
  use_api();
  start_children(argv[0]);
  fork_from_large_heap();
  dropped(888);
}
