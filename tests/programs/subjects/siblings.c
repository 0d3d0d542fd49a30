/* Two children in turn, each with a category, a pool and a thread that the other lacks. They give
 * one category different codes, and make equal blocks in the opposite order. */
#include "heapledger.h"
#include "host.h"

enum { OWN_CODE = 1, FIRST_SHARED_CODE = 10, BLOCK_BYTES = 4096, LARGE_BYTES = 1 << 20 };

SITE(left)
SITE(right)

static void *blocks[4];

static void *work(void *name) {
  pthread_setname_np(pthread_self(), name);
  blocks[3] = right(BLOCK_BYTES);
  return NULL;
}

static __attribute__((noinline)) void live(unsigned number, char *name) {
  static void *(*volatile sites[])(size_t) = {left, right};
  heapledger_category_declare(OWN_CODE, 0, name);
  heapledger_category_declare(FIRST_SHARED_CODE + number, 0, "Shared");
  heapledger_heap_create(name, 0, 0);
  for (volatile unsigned i = 0; i < 2; i++) blocks[i] = sites[(number + i) % 2](LARGE_BYTES);
  heapledger_category_push(FIRST_SHARED_CODE + number);
  blocks[2] = left(BLOCK_BYTES);
  heapledger_category_pop();
  pthread_join(start_thread(work, name), NULL);
  printf("%d\n", getpid());
  exit(0);
}

int main(void) {
  static char names[][8] = {"elder", "younger"};
  for (volatile unsigned number = 0; number < 2; number++) {
    if (fork() == 0) live(number, names[number]);
    CHECK(wait(NULL) > 0);
  }
  return 0;
}
